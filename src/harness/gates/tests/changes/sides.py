"""Which of the work's changes are to the tests, their data and their runner, and which are to the code."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import PurePosixPath
from posixpath import basename, dirname

from harness.config.settings import Gate
from harness.gates.tests.changes import blocks, invoked, shared_files
from harness.gates.tests.names import written
from harness.gates.tests.results import Test
from harness.gates.work import Work
from harness.system.globs import matching

SOURCE = (
    *blocks.SCRIPT,
    *(".py", ".go", ".rs", ".rb", ".java", ".kt", ".cs", ".php", ".ex", ".exs", ".swift", ".scala"),
    *(".c", ".cc", ".cpp", ".h", ".hpp", ".vue", ".svelte", ".dart", ".sh"),
)
TEST_FOLDERS = ("test", "tests", "__tests__", "testdata", "test_data", "test-data", "e2e", "__snapshots__", "__mocks__")
# A file of tests, by the name that its runner looks for.
TEST_FILES = (
    *("test_*.py", "test.*", "tests.*", "*_test.*", "*_tests.*", "*-test.*", "test-*.*js", "*.test.*", "*.spec.*"),
    *("*_spec.rb", "*Test.*", "*Tests.*", "test_*.rb", "test_*.c", "test_*.cc", "test_*.cpp", "*_unittest.*"),
)
_SUPPORT = (
    *(f"{folder}/" for folder in TEST_FOLDERS),
    *("/spec/", "/testing/", "/fixtures/", "__fixtures__/", "*_tests/", "*-tests/", "*.Tests/", "*.snap", "*.golden"),
    *("test[-_]util*", "test[uU]til*", "test[-_]helper*", "test[hH]elper*", "test[-_]support*", "test[-_]setup.*"),
)
_DATA = ("fixtures/", "golden/", "goldens/", "snapshots/", "expected/", "baselines/", "*.expected", "*.approved.*")
_RUNNER = (
    *("conftest.py", "sitecustomize.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "noxfile.py"),
    *("jest.*", "vitest.*", "setupTests.*", "bunfig.toml", ".mocharc*", ".rspec", "phpunit.xml*", ".env.test"),
    *("turbo.json", "node.config.json", "**/.cargo/config*", "nextest.toml", "/pytest.py", "/unittest.py"),
    *("ava.config.*", "playwright.config.*", "phpunit.dist.xml", "Rakefile", "CTestCustom.*"),
)
_NOT_DATA = ("*.md", "*.rst", "*.lock", "*-lock.*", "go.mod", "go.sum", "requirements*", "VERSION*", ".*", "*.sql")


@dataclass(frozen=True)
class Change:
    path: str
    # whole: tests or what only they use. runner: how they are run. shared: in part one of those, and in part code.
    # data: lies among the code, but only tests mention it.
    side: str
    status: str  # A, M or D
    source: str = ""  # where a shared file was on the base


class Sides:
    """`with_results` are the files in which the runner found tests, on either commit."""

    def __init__(self, work: Work, gate: Gate, with_results: set[str]) -> None:
        self.work, self.gate, self.with_results = work, gate, with_results
        self.read = lru_cache(None)(lambda commit, path: work.repo.read(commit, path) or "")

    @cached_property
    def changes(self) -> list[Change]:
        """Every change that is not to code alone."""
        words = self.work.repo.names("diff-tree", "-r", "--name-status", "--no-renames", self.work.base, self.work.head)
        statuses = dict(zip(words[1::2], words[::2], strict=True))
        paths = [path for path in statuses if not path.startswith(".harness/")]
        code = set(matching([glob[1:] for glob in self.gate.test_files if glob[0] == "!"], paths))
        paths = [path for path in paths if path not in code]
        runner = set(self.runner_files(paths))
        whole = set(self.test_side(paths))
        data = set(paths) - set(matching(_NOT_DATA, paths))
        found = []
        for path in paths:
            status = statuses[path].replace("T", "M")
            if path in runner:
                found.append(Change(path, "runner", status))
            elif path in whole:
                found.append(Change(path, "whole", status))
            elif side := self._by_content(path, status, path in data and len(data) <= 200):
                found.append(Change(path, side, status, self._origin(path, status) if side == "shared" else ""))
        return found

    def test_side(self, paths: list[str]) -> list[str]:
        data = [path for path in matching(_DATA, paths) if not path.endswith(SOURCE)]
        named = [path for path in matching(TEST_FILES, paths) if path.endswith(SOURCE)]
        return [*data, *named, *matching([*_SUPPORT, *self.gate.test_files], paths)]

    def runner_files(self, paths: list[str]) -> list[str]:
        shared = [
            path
            for name, word in {"vite.config.*": "test", ".npmrc": "node-options"}.items()
            for path in matching([name], paths)
            if word in self.read(self.work.head, path)
        ]
        scripts = set(invoked.files(self.commands, paths)) - self.with_results
        return [*matching(_RUNNER, paths), *shared, *scripts]

    @cached_property
    def commands(self) -> str:
        return invoked.commands(self.gate.tests, partial(self.read, self.work.base))

    def built_from(self, paths: Iterable[str], files: set[str]) -> set[str]:
        """Of the files that have results, those that a build made from these, as dist/a.test.js from a.test.ts."""
        stems = {PurePosixPath(path).stem for path in paths}
        return {file for file in files if PurePosixPath(file).stem in stems and file not in self._tracked}

    @cached_property
    def edited(self) -> set[str]:
        """The files that the work changed, and the files of tests that are built from them."""
        return {*self.work.changed, *self.built_from(self.work.changed, self.with_results)}

    def source_of(self, commit: str, test: Test) -> str:
        return blocks.source_of(test[0], self.read(commit, test[0]), written(test)) if test[0] else ""

    @cached_property
    def _tracked(self) -> set[str]:
        return {*self.work.repo.files(self.work.base), *self.work.changed}

    def mentioning(self, commit: str, *names: str) -> list[str]:
        """The files in which any of these appears, as a word or with the quotes that it has."""
        words = ["-w"] if all(name[0] not in "\"'/" for name in names) else []
        options = [word for name in names for word in ("-e", name)]
        done = self.work.repo.attempt("grep", "-lzIF", *words, "--full-name", *options, commit, "--", ":/")
        return [name.partition(":")[2] for name in done.stdout.split("\0") if name]

    def _by_content(self, path: str, status: str, may_be_data: bool) -> str:
        if basename(path) in shared_files.MANIFESTS:
            return "shared" if status != "D" else ""
        if path.endswith(".rs"):
            return "shared"
        if path in self.with_results:
            text = self.read(self.work.head if status == "A" else self.work.base, path)
            return "shared" if shared_files.holds_code(path, text) else "whole"
        if may_be_data and status != "A" and not path.endswith(SOURCE):
            users = self._users(basename(path)) or (dirname(path) and self._users(basename(dirname(path)), quoted=True))
            if users and set(users) <= {*self.test_side(users), *self.with_results}:
                return "data"
        return ""

    def _users(self, name: str, quoted: bool = False) -> list[str]:
        names = [f"{left}{name}{right}" for left in "\"'/" for right in "\"'/"] if quoted else [name]
        return [path for path in self.mentioning(self.work.base, *names) if path.endswith(SOURCE)]

    def _origin(self, path: str, status: str) -> str:
        return self._renames.get(path, "") if status == "A" else path

    @cached_property
    def _renames(self) -> dict[str, str]:
        return {new: old for old, new in self.work.repo.renamed(self.work.base, self.work.head, alike=30).items()}
