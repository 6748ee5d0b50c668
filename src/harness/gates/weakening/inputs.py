"""What a gate reads to decide, which of that the work changed, and the work with those changes undone."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath
from posixpath import basename, dirname

from harness.gates import overlay
from harness.gates.tests.changes import invoked, shared_files
from harness.gates.tests.changes.sides import SOURCE
from harness.gates.weakening import names, references, sections
from harness.gates.weakening.renames import Renames
from harness.gates.work import Work
from harness.system.globs import matching

MAX_DEPTH = 8  # of files that lead to others


class Inputs:
    def __init__(self, work: Work, command: str) -> None:
        self.work, self.repo, self.command = work, work.repo, command
        self._before = set(self.repo.files(work.base))
        self._paths = self._before | set(work.changed)
        self._texts: dict[str, str] = {}
        self._commands = {"": command}  # by the file that holds them
        self.scripts = self._find_scripts()
        self.settings = self._find_settings()

    @property
    def commands(self) -> str:
        """The gate's command, and all that it goes on to run on the base."""
        return "\n".join(self._commands.values())

    def old(self, path: str) -> str:
        self._load([path])
        return self._texts[path]

    @cached_property
    def restored(self) -> dict[str, str | None]:
        """Each input that the work changed, with the text that undoes that. None where the base has no such file."""
        found: dict[str, str | None] = {}
        for path in self.work.changed:
            if path not in self.scripts and path not in self.settings:
                continue
            place = self._renames.new_place(path) if path in self._before else path
            if path not in self._before and (self._is_in_new_package(path) or path in self._moved_along):
                continue
            new = self.repo.read(self.work.head, place)
            if new is None and self._is_obsolete(place):
                continue
            if (text := self._undone(path, new)) != new:
                found[place] = text
        return found

    def on_new_code(self, old_dependencies: bool = False) -> str:
        """The work's code with the base's inputs, as a commit."""
        whole = self.dependencies if old_dependencies else []
        texts = {path: text for path, text in self.restored.items() if text is not None and path not in whole}
        # Naming a path gives it the base's mode as well.
        return overlay.with_files(self.repo, self.work.head, self.work.base, [*self.restored, *whole], texts)

    @cached_property
    def dependencies(self) -> list[str]:
        """The files in which the work may have changed what is installed."""
        edited = [path for path in self.work.changed if path in self._before and path in self._after]
        manifests = [path for path in edited if basename(path) in sections.MANIFESTS]
        pins = list(filter(names.pins_dependencies, edited))
        return [*pins, *(path for path in manifests if self.restored.get(path) != self.old(path))]

    def _find_scripts(self) -> set[str]:
        found: set[str] = set()
        for _ in range(MAX_DEPTH):
            before = dict(self._commands)
            words = set(re.findall(r"[\w./:-]+", self.commands))
            tasks = matching(invoked.task_files(words), self._paths)
            packages = matching(["package.json"], self._paths) if words & invoked.PACKAGE_MANAGERS else []
            called = set().union(*(self._named_in(path, text) for path, text in before.items()))
            called -= {path for path in called if sections.is_shared(path) and not names.is_checking_program(path)}
            self._load([*tasks, *packages, *called])
            for path in called:
                self._commands[path] = self.old(path)
            for path in tasks:
                self._commands[path] = invoked.rules(self.old(path), words)
            for path in packages:
                reached = shared_files.scripts_reached(shared_files.package(self.old(path)), self.commands)
                self._commands[path] = "\n".join(reached.values())
            found = {*tasks, *packages, *called}
            if self._commands == before:
                break
        return found

    def _find_settings(self) -> set[str]:
        found = {path for path in self._paths if sections.is_shared(path) or names.is_found_by_tools(path)}
        for path in self._paths:
            if words := names.telling_words(path):
                new = self.repo.read(self.work.head, path) if path in self.work.changed else ""
                found |= {path} if re.search(words, self.old(path) + (new or "")) else set()
        unread = {path for path in found if not path.endswith((".rs", "ignore"))}
        for _ in range(MAX_DEPTH):
            self._load(unread)
            # A manifest names the product's own files too, so only its settings are followed.
            texts = {path: self._settings_in(path) for path in unread}
            unread = set().union(*(self._named_in(path, text) for path, text in texts.items())) - found
            found |= unread
        return found

    def _settings_in(self, path: str) -> str:
        if basename(path) in ("package.json", "pyproject.toml", "Cargo.toml"):
            return "\n".join(re.findall(r".*(?:extend|preset|baseline|cmd|shell).*", self.old(path)))
        return "" if names.lists_exceptions(path) else self.old(path)

    def _named_in(self, path: str, text: str) -> set[str]:
        found = references.in_file(path, text, self._paths)
        return {each for each in found if not names.belongs_to_build(each) and not each.startswith(".harness/")}

    def _undone(self, path: str, new: str | None) -> str | None:
        if path not in self._before:
            # A new manifest beside old code may be there for its settings alone.
            return (
                sections.with_old_settings(path, "", new, self.commands) if new and sections.is_shared(path) else None
            )
        old = self._renames.followed(self.old(path), new or "", dirname(path))
        if basename(path) == ".gitignore":
            return old if self._hides_more(path, old, new or "") else new
        if new is None:
            return old
        if names.lists_exceptions(path) and sections.only_shrinks(old, new):
            return new
        return sections.with_old_settings(path, old, new, self.commands)

    def _hides_more(self, path: str, old: str, new: str) -> bool:
        """Linters leave out what git ignores, even if it is committed."""
        folder = path.removesuffix(".gitignore")
        files = [each.removeprefix(folder) for each in self._after if each.startswith(folder)]
        before, after = (set(matching(names.patterns_in(text), files)) for text in (old, new))
        return not after <= before

    def _is_obsolete(self, path: str) -> bool:
        """Whether a deleted file went with its whole package, or is code in the main."""
        return path.endswith(".rs") or (
            dirname(path) in self._renames.gone and path not in self.scripts and self._had_code(path)
        )

    def _had_code(self, path: str) -> bool:
        folder = f"{dirname(path)}/"
        inputs = self.scripts | self.settings
        return any(each.startswith(folder) and each.endswith(SOURCE) and each not in inputs for each in self._before)

    def _is_in_new_package(self, path: str) -> bool:
        """A package that the work brings has no earlier standard to fall below."""
        for folder in PurePosixPath(path).parents:
            prefix = f"{folder}/" if folder.name else ""
            manifests = {prefix + name for name in names.PACKAGE_MANIFESTS}
            if manifests & self._after and not manifests & self._before:
                is_empty = not any(each.startswith(prefix) and each.endswith(SOURCE) for each in self._before)
                if is_empty and names.declares_package(
                    self.repo.read(self.work.head, min(manifests & self._after)) or ""
                ):
                    return True
        return False

    @cached_property
    def _moved_along(self) -> set[str]:
        return {self._renames.new_place(path) for path in self._before - self._after}

    @cached_property
    def _after(self) -> set[str]:
        return set(self.repo.files(self.work.head))

    @cached_property
    def _renames(self) -> Renames:
        renamed = self.repo.renamed(self.work.base, self.work.head)
        # An input that moves is put back where it was, so whatever names it must go on doing so.
        inputs = {path for path in self.scripts | self.settings if not path.endswith(".rs")}
        files = {old: new for old, new in renamed.items() if old not in inputs}
        return Renames.of(files, self._before, self._after)

    def _load(self, paths: Iterable[str]) -> None:
        """Read the base's versions, all in one call."""
        missing = [path for path in paths if path not in self._texts]
        self._texts |= dict.fromkeys(missing, "")
        if present := [path for path in missing if path in self._before and "\n" not in path]:
            listing = "".join(f"{self.work.base}:{path}\n" for path in present)
            with self.repo.stream("cat-file", "--batch", stdin=listing) as output:
                for path in present:
                    if (size := output.readline().split()[-1]).isdigit():
                        self._texts[path] = output.read(int(size) + 1)[:-1].decode(errors="surrogateescape")
