"""Runners in a gate's command that gave no results, as in `jest && karma`. Only their exit status is seen."""

from __future__ import annotations

import re
from collections.abc import Collection

from harness.gates.tests.changes import blocks, edits
from harness.gates.tests.changes.sides import TEST_FILES, Sides
from harness.gates.tests.results import GRADLE, MAVEN
from harness.gates.work import Work
from harness.system.globs import matching

UNCHECKED = "was changed, and its runner gives no results to check that by"
# Each as a command names it, with the names on its results, if it can give any, and the endings of its test files.
_RUNNERS = (
    *((name, name, blocks.SCRIPT) for name in ("mocha", "ava", "tape", "uvu", "playwright test")),
    (r"tap|jasmine|karma|cypress run|deno test", "", blocks.SCRIPT),
    (r"rspec", "rspec", (".rb",)),
    (r"(?:rake|rails) test", "minitest|test-unit", (".rb",)),
    (r"phpunit|pest", "phpunit", (".php",)),
    (r"mvnw? [^&;\n]*?(?:test|verify)", MAVEN, (".java", ".kt")),
    (r"gradlew? [^&;\n]*?(?:test|check)", GRADLE, (".java", ".kt")),
    (r"ctest", "ctest", (".c", ".cc", ".cpp")),
    (r"meson test", "meson", (".c", ".cc", ".cpp")),
)
_HIDES_TESTS = re.compile(
    r"^\+.*(\b(?:x(?:it|describe)|skip|only|fixme|todo|pending|omit|markTestSkipped)\b|@Disabled|@Ignore|\bexit[ (]0)",
    re.M,
)


def runners(sides: Sides, recorded: Collection[str]) -> dict[str, tuple[str, ...]]:
    """The gate's runners that are not among the `recorded`, each with the endings of its test files."""
    if sides.gate.junit is not None:
        return {}
    return {
        found[0]: endings
        for called, names, endings in _RUNNERS
        if not any(name in recorded for name in names.split("|"))
        if (found := re.search(rf"(?<![\w.=-])(?:{called})(?![\w./-])", sides.commands))
    }


def weakened_files(sides: Sides, recorded: Collection[str]) -> dict[str, str]:
    """Test files of unread runners in which the work changed lines or added a skip, each with its diff."""
    gate = sides.gate
    if not (endings := tuple(ending for each in runners(sides, recorded).values() for ending in each)):
        return {}
    paths = [change.path for change in sides.changes if change.status != "A" and change.path not in sides.with_results]
    paths = [path for path in matching((*TEST_FILES, "test/"), paths) if path.endswith(endings)]
    return with_tests_taken_out(sides.work, matching(gate.paths, paths) if gate.paths else paths)


def with_tests_taken_out(work: Work, paths: list[str]) -> dict[str, str]:
    """Of these files, those in which the work changed lines or added a skip, each with its diff."""
    rewritten = set(edits.rewritten(work))
    diffs = {path: work.diff(path) for path in paths}
    return {path: diff[:2500] for path, diff in diffs.items() if path in rewritten or _HIDES_TESTS.search(diff)}
