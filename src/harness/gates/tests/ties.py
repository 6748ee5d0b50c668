"""Which of the tests that have a name a task's criterion means: those that are tied most closely to its work."""

from __future__ import annotations

import re
from collections import defaultdict
from enum import IntEnum
from functools import cached_property
from pathlib import PurePosixPath
from posixpath import basename, dirname, join

from harness.gates.tests.changes.sides import SOURCE, TEST_FOLDERS, Sides
from harness.gates.tests.names import function, leaf, named, subject, written
from harness.gates.tests.results import Run, Test
from harness.gates.work import Promise
from harness.system.globs import matching

MAX_SOUGHT = 20
_MANIFESTS = (
    *("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "composer.json", "mix.exs"),
    *("pom.xml", "build.gradle", "build.gradle.kts", "*.gemspec", "*.csproj"),
)
_ENTRIES = ("__init__", "index", "lib", "mod")  # imported by the name of what holds them
_IMPORT = re.compile(r"\b(?:import|from|require\w*|use|include)\b(?:[^\n({]|[({][^)}]*)*")
_DEFINED = re.compile(r"(?:\b(?:def|class|function|const|fn|struct|enum) +|exports\.|^(?=\w+ *[:=]))(\w+)", re.M)


class Tie(IntEnum):
    NAMED = 0  # by its whole path
    OWN = 1  # the work wrote it, changed its file or made it pass
    NEAR = 2  # it tests what the work changed, or the task's paths single it out
    PACKAGE = 3  # which is enough where an old test is what one would expect
    NONE = 4


class Ties:
    def __init__(self, sides: Sides, base: Run, head: Run) -> None:
        self.sides, self.work, self.base, self.head = sides, sides.work, base, head

    def closest(self, pattern: str, promise: Promise) -> tuple[Tie, list[Test]]:
        tests = named(pattern, self.head.tests)
        if exact := named(pattern, tests, from_root=True):
            return Tie.NAMED, exact
        if own := [test for test in tests if self._is_own(test)]:
            return Tie.OWN, own
        places = defaultdict(list)
        for test in tests:
            places[test[0] or function(test)].append(test)
        ties = {place: self._tie(group, pattern, promise, len(places)) for place, group in places.items()}
        best = min(ties.values(), default=Tie.NONE)
        return best, [test for place, group in places.items() if ties[place] == best for test in group]

    def _is_own(self, test: Test) -> bool:
        newly_passes = self.base.whole and self.head.passed[test] > self.base.passed[test]
        return newly_passes or test[0] in self.sides.edited

    def _tie(self, tests: list[Test], pattern: str, promise: Promise, rivals: int) -> Tie:
        """How closely these tests belong to the task. They are those of one file, or the cases of one test."""
        file, name = tests[0]
        files = [file] if file else self._holding(tests[0]) if rivals <= MAX_SOUGHT else []
        if not files or any(self._tests_the_work(each, tests) or self._singled_out(each, promise) for each in files):
            return Tie.NEAR
        qualified = not named(pattern, [("", name if file else leaf(tests[0]))])
        expected = qualified or not promise.needs_failing_test or self._only_entries
        return Tie.PACKAGE if expected and any(self._in_reach(each, qualified) for each in files) else Tie.NONE

    def _holding(self, test: Test) -> list[str]:
        """Where a test may be written, if its runner does not say."""
        files = self.sides.mentioning(self.work.head, written(test)) if written(test) else []
        return self.sides.test_side([file for file in files if file.endswith(SOURCE)])

    def _tests_the_work(self, file: str, tests: list[Test]) -> bool:
        if file.endswith(".go"):
            return dirname(file) in self._go_folders
        sources = [path for path in self._sources if self._package(path) == self._package(file)]
        if file in self.sides.edited or subject(file) in map(_stem, sources):
            return True
        head, imported = self.work.head, set(re.findall(r"[\w-]+", self._imports(file)))
        sources = [path for path in sources if _stem(path) in imported]
        # That its file imports the code may be for the sake of its neighbours.
        names = {name for path in sources for name in (_stem(path), *_DEFINED.findall(self.sides.read(head, path)))}
        bodies = (self.sides.source_of(head, (file, name)) or self.sides.read(head, file) for _, name in tests)
        return bool(sources) and any((names & imported).intersection(re.findall(r"\w+", body)) for body in bodies)

    def _in_reach(self, file: str, qualified: bool) -> bool:
        package = self._package(file)
        if qualified or not file.endswith(".go") or join(package, "go.mod") in self._code:
            return package in self._packages
        # Each folder of Go is a package, and a test outside it shows by its imports what it uses.
        return any(f'"{self._go_path(folder)}"' in self._imports(file) for folder in self._go_folders)

    def _imports(self, file: str) -> str:
        return " ".join(_IMPORT.findall(self.sides.read(self.work.head, file)))

    def _singled_out(self, file: str, promise: Promise) -> bool:
        """Whether the task's paths name this very file or its own folder, rather than a shared folder of tests."""
        if not matching(promise.paths, [file]):
            return False
        covered = (matching([pattern], {file, *self.head.files}) for pattern in promise.paths)
        shared = basename(dirname(file)) in ("", "src", "spec", *TEST_FOLDERS)
        return any(files == [file] or (not shared and {*map(dirname, files)} == {dirname(file)}) for files in covered)

    def _go_path(self, folder: str) -> str:
        top = self._package(f"{folder}/")
        module = re.search(r'^module\s+"?([^\s"]+)', self.sides.read(self.work.head, join(top, "go.mod")), re.M)
        return str(PurePosixPath(module[1] if module else "", folder.removeprefix(top).lstrip("/")))

    def _package(self, path: str) -> str:
        return next((folder for folder in self._roots if path.startswith(f"{folder}/")), "")

    @cached_property
    def _roots(self) -> list[str]:
        manifests = matching(_MANIFESTS, self.work.repo.files(self.work.head))
        return sorted({*map(dirname, manifests)}, key=len, reverse=True)

    @cached_property
    def _go_folders(self) -> set[str]:
        """The top folder has many files that are no part of its package."""
        return {dirname(path) for path in self.work.changed if path.endswith(".go") or "/" in path}

    @cached_property
    def _code(self) -> set[str]:
        return set(self.work.changed) - {change.path for change in self.sides.changes if change.side == "whole"}

    @cached_property
    def _sources(self) -> list[str]:
        """The changed code that a test can import by name, and the changed helpers."""
        return [path for path in self.work.changed if path.endswith(SOURCE) and path not in self.head.files]

    @cached_property
    def _packages(self) -> set[str]:
        """Those whose code the work changed. A manifest or setting at the top concerns them all."""
        shared = any("/" not in path and not path.endswith((*SOURCE, ".md")) for path in self._code)
        return {*map(self._package, self._code), *(self._roots if shared else ())}

    @cached_property
    def _only_entries(self) -> bool:
        sources = [path for path in self._code if path.endswith(SOURCE)]
        return bool(sources) and all(_stem(path) in _ENTRIES for path in sources)


def _stem(path: str) -> str:
    return basename(path).partition(".")[0]
