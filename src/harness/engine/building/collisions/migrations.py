"""Migrations that two tasks each put next in line. git merges them without a word, and the database refuses them."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from harness.system.git import Repo

_FOLDER = re.compile(r"(^|/)([^/]*migrat[^/]*|versions|drizzle)/", re.IGNORECASE)
# A longer number is a date or a time, which several migrations may share.
_NUMBERED = re.compile(r"(V?)(\d{1,6})([_-][^.]*)(\..+)")
_REVISION = re.compile(r"""^revision\b[^=\n]*= *["']([\w-]+)["']""", re.MULTILINE)
_PARENT = re.compile(r"""^down_revision\b[^=\n]*= *["']([\w-]+)["']""", re.MULTILINE)


@dataclass(frozen=True)
class Clash:
    """The task's migrations in one folder. `fix` maps a path to its new path and text, and is empty if none is safe."""

    paths: list[str]
    fix: dict[str, tuple[str, str]] = field(default_factory=dict)


def folders(paths: list[str]) -> dict[str, list[str]]:
    """Those of the paths that may be migrations, by folder."""
    found = defaultdict(list)
    for path in sorted(filter(_FOLDER.search, paths)):
        found[str(PurePosixPath(path).parent)].append(path)
    return found


def clashes(repo: Repo, tip: str, tree: str) -> list[Clash]:
    """Where the migrations that `tree` adds to the tip do not follow the tip's own."""
    added = folders(repo.changed(tip, tree, only="A"))
    # Where migrations are also removed, as in a squash or a renaming, the task has put the folder in order itself.
    reworked = folders(repo.changed(tip, tree, only="D")) if added else {}
    found = []
    for name, paths in added.items():
        if name not in reworked and (clash := _Folder(repo, tip, tree, name, paths).clash()):
            found.append(clash)
    return found


def _number(path: str) -> int | None:
    match = _NUMBERED.fullmatch(PurePosixPath(path).name)
    return int(match[2]) if match else None


def _stem(path: str) -> str:
    """What `0002_add_tags.up.sql` and `0002_add_tags.down.sql` have in common."""
    return PurePosixPath(path).name.partition(".")[0]


def _numbers(paths: list[str]) -> dict[str, int]:
    """Each numbered migration's number, lowest first."""
    found = {_stem(path): number for path in paths if (number := _number(path)) is not None}
    return dict(sorted(found.items(), key=lambda item: item[1]))


class _Folder:
    def __init__(self, repo: Repo, tip: str, tree: str, name: str, added: list[str]) -> None:
        self.repo, self.tip, self.tree, self.name = repo, tip, tree, name
        self.existing = [path for path in repo.files(tip, name) if str(PurePosixPath(path).parent) == name]
        self.texts = {path: repo.read(tree, path) or "" for path in added} if self.existing else {}
        self.old, self.new = _numbers(self.existing), _numbers(list(self.texts))

    def clash(self) -> Clash | None:
        if any(_REVISION.search(text) for text in self.texts.values()):
            return self._alembic()
        if not (self.old and self.new):
            return None
        if any("migrations.Migration" in text for text in self.texts.values()):
            return self._django()
        return self._numbered()

    def _numbered(self) -> Clash | None:
        taken = set(self.old.values())
        numbers_are_unique = len(taken) == len(self.old)
        if not numbers_are_unique or all(stem in self.old or n not in taken for stem, n in self.new.items()):
            return None
        return Clash(list(self.texts), self._renumbered(self.texts))

    def _django(self) -> Clash | None:
        """The clash among Django migrations, if any. Each names the one before it, so numbers alone say nothing."""
        *_, last = self.old
        app = re.escape(PurePosixPath(self.name).parent.name)
        link = re.compile(rf"""(\(\s*["']{app}["'],\s*["'])(\w+)(?=["'])""")
        everything = "\n".join(self.texts.values())
        parents = [stem for _, stem in link.findall(everything) if stem in self.old]
        is_squash = re.search(r"^\s+replaces = ", everything, re.MULTILINE)
        if is_squash or not parents or any(self.old[parent] == self.old[last] for parent in parents):
            return None
        if not self._search(self.tip, ["-F", "-w", "-e", parents[0]], self.name):
            return None  # nothing follows it, whatever the numbers say
        passed = [path for path in self.existing if (_number(path) or 0) > self.old[parents[0]]]
        theirs = "\n".join(self.repo.read(self.tip, path) or "" for path in passed)
        subject = re.compile(r"""\b(?:old_|new_)?name=["'](\w+)""")
        # The later of two changes to one field or model would silently undo the earlier.
        if len(parents) > 1 or set(subject.findall(theirs.lower())) & set(subject.findall(everything.lower())):
            return Clash(list(self.texts))
        names = self._new_stems() | {parents[0]: last}
        relinked = {
            path: link.sub(lambda found: found[1] + names.get(found[2], found[2]), text)
            for path, text in self.texts.items()
        }
        return Clash(list(self.texts), self._renumbered(relinked))

    def _alembic(self) -> Clash | None:
        everything = "\n".join(self.texts.values())
        if re.search(r"""^(down_revision\b[^=\n]*= *[(\[]|branch_labels\b[^=\n]*= *[(\["'])""", everything, re.M):
            return None  # it joins two lines, or starts one on purpose
        own = _REVISION.findall(everything)
        if any(self._alembic_files("revision", revision) for revision in own):
            return Clash(list(self.texts))
        for path, text in self.texts.items():
            parent = _PARENT.search(text)
            if not parent or parent[1] in own or (head := self._alembic_head(parent[1])) == parent[1]:
                continue
            if not head:
                return Clash([path])
            relinked = re.sub(rf"^((?:down_revision\b|Revises:).*?)\b{parent[1]}\b", rf"\g<1>{head}", text, flags=re.M)
            return Clash([path], {path: (path, relinked)})
        return None

    def _alembic_head(self, revision: str) -> str:
        """The end of the tip's line from this revision, or an empty string if it has several."""
        for _ in range(len(self.existing) + 1):
            followers = self._alembic_files("down_revision", revision)
            if not followers:
                return revision
            found = _REVISION.search(self.repo.read(self.tip, followers[0]) or "")
            if len(followers) > 1 or not found:
                break
            revision = found[1]
        return ""

    def _alembic_files(self, variable: str, revision: str) -> list[str]:
        return self._search(self.tip, ["-E", "-e", f"^{variable}[ :=].*[\"']{revision}[\"']"], self.name)

    def _new_stems(self) -> dict[str, str]:
        names = {}
        for number, stem in enumerate(self.new, start=max(self.old.values()) + 1):
            letter, digits, rest = re.split(r"(\d+)", stem, maxsplit=1)
            names[stem] = f"{letter}{number:0{len(digits)}}{rest}"
        return names

    def _renumbered(self, texts: dict[str, str]) -> dict[str, tuple[str, str]]:
        """The migrations numbered after the tip's last. Empty if another file refers to one of them by name."""
        names = self._new_stems()
        mentions = self._search(self.tree, ["-F", *(word for stem in names for word in ("-e", stem))], ".")
        if set(mentions) - texts.keys() or not self.old.keys().isdisjoint(names):
            return {}
        return {
            path: (f"{self.name}/{PurePosixPath(path).name.replace(_stem(path), names[_stem(path)], 1)}", text)
            for path, text in texts.items()
            if _stem(path) in names
        }

    def _search(self, tree: str, patterns: list[str], folder: str) -> list[str]:
        where = ":(top)" if folder == "." else f":(top,literal){folder}"
        found = self.repo.attempt("grep", "-lz", "--full-name", *patterns, tree, "--", where).stdout
        return [name.removeprefix(f"{tree}:") for name in found.split("\0") if name]
