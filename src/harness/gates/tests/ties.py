"""Which of the tests that have a name a task's criterion means: those that are tied most closely to its work."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import cached_property
from pathlib import PurePosixPath
from posixpath import basename, dirname

from harness.gates.tests.names import leaf, named, written
from harness.gates.tests.results import Run, Test
from harness.gates.tests.sides import SOURCE, TEST_FOLDERS, Sides
from harness.gates.work import Promise
from harness.globs import matching

MAX_SOUGHT = 20
_MANIFESTS = (
    *("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "composer.json", "mix.exs"),
    *("pom.xml", "build.gradle", "build.gradle.kts", "*.gemspec", "*.csproj"),
)
_ENTRIES = ("__init__", "index", "lib", "mod")  # imported by the name of what holds them
_IMPORT = re.compile(r"\b(?:import|from|require\w*|use|include)\b(?:[^\n({]|[({][^)}]*)*")
_TEST_AFFIX = re.compile(r"^test[-_]|[-_]?([tT]ests?|[sS]pec)$")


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
        # One test stands for its file, or for its class where the runner names no files.
        firsts = {_place(test): test for test in tests}
        sought = len(firsts) <= MAX_SOUGHT
        ties = {place: self._tie(test, pattern, promise, sought) for place, test in firsts.items()}
        best = min(ties.values(), default=Tie.NONE)
        return best, [test for test in tests if ties[_place(test)] == best]

    def _is_own(self, test: Test) -> bool:
        newly_passes = self.base.whole and self.head.passed[test] > self.base.passed[test]
        return newly_passes or test[0] in self.sides.edited

    def _tie(self, test: Test, pattern: str, promise: Promise, sought: bool) -> Tie:
        files = [test[0]] if test[0] else self._holding(test) if sought else []
        if not files or any(self._tests_the_work(file) or self._singled_out(file, promise) for file in files):
            return Tie.NEAR
        qualified = not named(pattern, [("", test[1] if test[0] else leaf(test))])
        expected = qualified or not promise.needs_failing_test or self._only_entries
        # Each folder of Go is a package, and a test outside it shows by its imports what it uses.
        packages = {self._package(file) for file in files if qualified or not file.endswith(".go")}
        return Tie.PACKAGE if expected and packages & self._packages else Tie.NONE

    def _holding(self, test: Test) -> list[str]:
        """Where a test may be written, if its runner does not say."""
        files = self.sides.mentioning(self.work.head, written(test)) if written(test) else []
        return self.sides.test_side([file for file in files if file.endswith(SOURCE)])

    def _tests_the_work(self, file: str) -> bool:
        if file in self.sides.edited:
            return True
        imports = " ".join(_IMPORT.findall(self.sides.read(self.work.head, file)))
        if file.endswith(".go"):
            # A change to go.mod reaches the whole module.
            whole = any(basename(path) == "go.mod" and dirname(path) == self._package(file) for path in self._code)
            folders = {dirname(path) for path in self.sides.edited if path.endswith(".go")}
            return whole or dirname(file) in folders or any(f'"{self._go_path(each)}"' in imports for each in folders)
        words = {*re.findall(r"[\w-]+", imports), _TEST_AFFIX.sub("", _stem(file))}
        return any(_stem(path) in words and self._package(path) == self._package(file) for path in self._sources)

    def _singled_out(self, file: str, promise: Promise) -> bool:
        """A task may add to a whole folder of tests, which does not make every test there its own."""
        if not matching(promise.paths, [file]):
            return False
        covered = (matching([pattern], {file, *self.head.files}) for pattern in promise.paths)
        shared = basename(dirname(file)) in ("", "src", "spec", *TEST_FOLDERS)
        return any(files == [file] or (not shared and {*map(dirname, files)} == {dirname(file)}) for files in covered)

    def _go_path(self, folder: str) -> str:
        top = self._package(f"{folder}/")
        module = re.search(r'^module\s+"?([^\s"]+)', self.sides.read(self.work.head, f"{top}/go.mod".lstrip("/")), re.M)
        return str(PurePosixPath(module[1] if module else "", folder.removeprefix(top).lstrip("/")))

    def _package(self, path: str) -> str:
        return next((folder for folder in self._roots if path.startswith(f"{folder}/")), "")

    @cached_property
    def _roots(self) -> list[str]:
        manifests = matching(_MANIFESTS, self.work.repo.files(self.work.head))
        return sorted({*map(dirname, manifests)}, key=len, reverse=True)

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


def _place(test: Test) -> str:
    return test[0] or test[1].removesuffix(leaf(test)) + written(test)


def _stem(path: str) -> str:
    return basename(path).partition(".")[0]
