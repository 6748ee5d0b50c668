"""Follow rule files to where their content lives: through symbolic links, `@imports` and the scripts of hooks."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from harness.system.git import Repo

MAX_LINKS = 40  # on the way to one file, as on Linux
_LINK = "120000"
# The files in which Claude Code expands `@path`.
_INSTRUCTIONS = re.compile(r"(.*/)?(claude(\.local)?\.md|agents\.md|\.claude/rules/.*\.md)", re.IGNORECASE)
_SETTINGS = re.compile(r"(.*/)?\.claude/settings(\.local)?\.json", re.IGNORECASE)
_CODE = re.compile(r"^ {0,3}(```|~~~).*?^ {0,3}\1|`[^`\n]*`", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"(?<![\w@/])@((?:\\ |[^\s#])+)")
_PROJECT_FOLDER = re.compile(r"""["']?\$\{?CLAUDE_PROJECT_DIR\}?["']?/""")
# The file that a shell line runs, itself or through an interpreter.
_PROGRAM = re.compile(
    r"""(?:^|[;&|(]|\b(?:\w*sh|python[\d.]*|node|tsx|bun|deno|ruby|perl|php|run|exec|source)(?:\s+-\S+)*\s)"""
    r"""(?=\s*(?:\w+=\S*\s+)*["']?(?:\./)?([^\s"';&|<>()]+))""",
    re.MULTILINE,
)


def programs(command: str) -> list[str]:
    return _PROGRAM.findall(command)


@dataclass
class Reach:
    """The paths that rule files lead to, existing or not. In lower case, as some systems ignore case."""

    files: set[str] = field(default_factory=set)
    trees: set[str] = field(default_factory=set)  # files, or folders with all that is in them

    def covers(self, path: str) -> bool:
        path = path.lower()
        if path in self.files:
            return True
        while path and path not in self.trees:
            path = posixpath.dirname(path)
        return path in self.trees


class Snapshot:
    """The files of one commit."""

    def __init__(self, repo: Repo, commit: str) -> None:
        self.repo, self.commit = repo, commit
        self.objects: dict[str, str] = {}
        self.links: set[str] = set()
        for entry in repo.names("ls-tree", "-r", "--full-tree", commit):
            facts, _, path = entry.partition("\t")
            mode, _, self.objects[path] = facts.split()
            if mode == _LINK:
                self.links.add(path)

    def reach(self, names: Iterable[str], scripts: Iterable[str]) -> Reach:
        """All that stands behind these files or folders, and behind these programs."""
        found = Reach()
        for script in scripts:
            self._add_file(script, found)
        # Each is a path as Claude Code knows it, and where that is known to lie.
        queue, seen = [(name, name) for name in names], set[str]()
        for name, place in queue:
            real = self._resolve(place, found)
            if real is None:
                continue
            if real != place:
                found.trees.add(real.lower())
            if real in self.objects:
                self._add_named_in(name, real, found)
            elif real != place and real not in seen:
                seen.add(real)
                inside = f"{real}/".lstrip("/")
                paths = [path for path in self.objects if path.startswith(inside)]
                queue += [(f"{name}/{path.removeprefix(inside)}", path) for path in paths]
        return found

    def _add_named_in(self, name: str, real: str, found: Reach) -> None:
        if _SETTINGS.fullmatch(name):
            for command in _hook_commands(self._read(real)):
                for script in programs(_PROJECT_FOLDER.sub("", command)):
                    self._add_file(script, found)
        elif _INSTRUCTIONS.fullmatch(name):
            queue, seen = [(name, real)], {real}
            for known_as, file in queue:
                folders = {posixpath.dirname(known_as), posixpath.dirname(file)}
                for path in (posixpath.join(folder, each) for each in _imports(self._read(file)) for folder in folders):
                    target = self._add_file(path, found)
                    if target in self.objects and target not in seen:
                        seen.add(target)
                        queue.append((path, target))

    def _add_file(self, path: str, found: Reach) -> str:
        real = self._resolve(path, found) or ""
        found.files.add(real.lower())
        return real

    def _resolve(self, path: str, found: Reach) -> str | None:
        """Where the path leads, or None if that is outside the repository. Each link on the way joins `found`."""
        if path.startswith("/"):
            return None
        here, ahead, followed = "", path.split("/"), 0
        while ahead:
            step = posixpath.normpath(posixpath.join(here, ahead.pop(0)))
            if step.partition("/")[0] == "..":
                return None
            # A folder on the way could become a link, or be a submodule.
            found.files.add(step.lower())
            if step not in self.links:
                here = "" if step == "." else step
                continue
            target, followed = self._read(step), followed + 1
            if target.startswith("/") or followed > MAX_LINKS:
                return None
            ahead = [*target.split("/"), *ahead]
        return here

    def _read(self, path: str) -> str:
        return self.repo.read(self.commit, path) or ""


def _imports(text: str) -> Iterator[str]:
    for written in _IMPORT.findall(_CODE.sub(" ", text)):
        path = written.replace("\\ ", " ")
        yield from {path, path.rstrip(".,;:!?)]*_\"'")}


def _hook_commands(settings: str) -> list[str]:
    try:
        events = json.loads(settings)["hooks"].values()
        return [str(hook.get("command", "")) for groups in events for group in groups for hook in group["hooks"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []  # there are none, or Claude Code cannot read them either
