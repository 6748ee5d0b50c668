"""Runners in a gate's command that harness cannot read, as in `jest && mocha`. Only their exit status is seen."""

from __future__ import annotations

import re

from harness.gates.tests.changes import blocks, edits
from harness.gates.tests.changes.sides import TEST_FILES, Sides
from harness.system.globs import matching

# Each with the endings of its test files.
_RUNNERS = {
    r"mocha|ava|tap|jasmine|karma|playwright test|cypress run|deno test": blocks.SCRIPT,
    r"rspec|(?:rake|rails) test": (".rb",),
    r"phpunit|pest": (".php",),
    r"(?:mvnw?|gradlew?) [^&;\n]*?(?:test|verify|check)": (".java", ".kt"),
    r"ctest": (".c", ".cc", ".cpp"),
}
_HIDES_TESTS = re.compile(
    r"^\+.*(\b(?:x(?:it|describe)|skip|only|fixme|todo|pending|markTestSkipped)\b|@Disabled)", re.M
)


def runners(sides: Sides) -> dict[str, tuple[str, ...]]:
    """The gate's runners whose results harness cannot read, each with the endings of its test files."""
    if sides.gate.junit is not None:
        return {}
    return {
        found[0]: endings
        for names, endings in _RUNNERS.items()
        if (found := re.search(rf"(?<![\w.=-])(?:{names})(?![\w./-])", sides.commands))
    }


def weakened_files(sides: Sides) -> dict[str, str]:
    """Test files of unread runners in which the work changed lines or added a skip, each with its diff."""
    work, gate = sides.work, sides.gate
    if not (endings := tuple(ending for each in runners(sides).values() for ending in each)):
        return {}
    paths = [change.path for change in sides.changes if change.status != "A" and change.path not in sides.with_results]
    paths = [path for path in matching((*TEST_FILES, "test/"), paths) if path.endswith(endings)]
    rewritten, found = set(edits.rewritten(work)), {}
    for path in matching(gate.paths, paths) if gate.paths else paths:
        diff = work.diff(path)
        if path in rewritten or _HIDES_TESTS.search(diff):
            found[path] = diff[:2500]
    return found
