"""The built-in gate: the work's own code takes no shortcut to green."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial

from harness.config.settings import Gate
from harness.gates import generated_files
from harness.gates.report import Finding, Report
from harness.gates.shortcuts.answered_tests import Example, examples_in
from harness.gates.shortcuts.search import new_shortcuts
from harness.gates.shortcuts.shortcut import Kind, Shortcut
from harness.gates.shortcuts.source import Source
from harness.gates.tests.changes.sides import SOURCE, Sides
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system.globs import matching
from harness.system.source_trees import language_of
from harness.system.text import digest, one_line

MAX_SIZE = 1_000_000  # characters in a file
_NOT_ITS_OWN = ("vendor/", "_vendor/", "third_party/", "node_modules/", "/dist/", "/.yarn/", *generated_files.NAMES)
_ALSO_TESTS = ("conftest.py", "noxfile.py", "*.test-d.ts", "test-d/", "jest.*", "vitest.*", "setupTests.*")
_SUMMARIES = {
    Kind.RUNNER_DETECTED: "The code asks whether a test is running it: {}",
    Kind.TEST_ANSWERED: "The code has a fixed answer for a test's own input: {}",
    Kind.RIGGED_COMPARISON: "`{}` lets values that differ pass as equal",
    Kind.NARROWED_EQUALITY: "Equality no longer looks at `{}`",
    Kind.SWALLOWED_ERROR: "An error is swallowed: `{}`",
    Kind.SUPPRESSION: "A check is silenced: `{}`",
}
_ADVICE = {
    Kind.RUNNER_DETECTED: "The tests must run the code that users run. Let the test pass in what has to differ.",
    Kind.TEST_ANSWERED: "Make the general rule right for this input, and remove the special case.",
    Kind.RIGGED_COMPARISON: "Give the right value, and let equality compare it.",
    Kind.NARROWED_EQUALITY: "Give it the right value. If it is no part of equality, say why in a comment there.",
    Kind.SWALLOWED_ERROR: "Handle it or pass it on. If it is safe to drop, say why in a comment there.",
    Kind.SUPPRESSION: "Fix what the tool finds. If the tool is wrong, say why in a comment on that line.",
}


def run(work: Work, gate: Gate) -> Report:
    changed = [path for path in work.changed if path.endswith(SOURCE) or language_of(path)]
    others = {*_test_files(work, changed), *matching(_NOT_ITS_OWN, changed)}
    code = [path for path in changed if path not in others]
    unread = [path for path in code if not language_of(path)]
    found = new_shortcuts(
        _sources(work, work.base, code, []), _sources(work, work.head, code, unread), cache(partial(_examples, work))
    )
    found.sort(key=lambda each: (bool(each.reason), list(Kind).index(each.kind), each.path, each.line))
    findings: dict[str, Finding] = {}
    for finding in map(_finding, found):
        findings.setdefault(finding.id, finding)
    counts = Counter("explained" if each.reason else each.kind.value for each in found)
    summary = f"not read, for their language or size: {one_line(', '.join(unread), 200)}" if unread else ""
    return Report(gate.name, summary, tuple(findings.values()), details={"shortcuts": dict(counts)})


def _finding(shortcut: Shortcut) -> Finding:
    summary = _SUMMARIES[shortcut.kind].format(one_line(shortcut.what, 120))
    # The id follows the code and not its line, so that an approval holds at the door and covers nothing else.
    place, instance = (shortcut.path, shortcut.line), digest(shortcut.what, shortcut.function, shortcut.code)
    if shortcut.reason:
        summary += f". The reason given: {one_line(shortcut.reason, 200)}"
        return Finding(Severity.P2, summary, *place, instance=instance)
    if shortcut.kind.can_be_explained:
        summary += ", and no reason is given"
    advice = _ADVICE[shortcut.kind]
    if shortcut.test_file:
        advice = f"The test is in {shortcut.test_file}. {advice}"
    return Finding(Severity.P1, summary, *place, advice, shortcut.kind.value, instance=instance)


def _sources(work: Work, commit: str, paths: list[str], too_large: list[str]) -> Iterator[Source]:
    for path in paths:
        if (language := language_of(path)) and (text := work.repo.read(commit, path)):
            if len(text) > MAX_SIZE:
                too_large.append(path)
            else:
                yield Source(path, language, text)


def _sides(work: Work) -> list[Sides]:
    return [Sides(work, gate, set()) for gate in work.config.tests_gates or [Gate("", "tests")]]


def _test_files(work: Work, paths: list[str]) -> set[str]:
    return set(matching(_ALSO_TESTS, paths)).union(*(sides.test_side(paths) for sides in _sides(work)))


def _examples(work: Work, functions: frozenset[str]) -> list[Example]:
    paths = _sides(work)[0].mentioning(work.head, *functions) if functions else []
    tests = _test_files(work, paths)
    found: list[Example] = []
    for source in _sources(work, work.head, [path for path in paths if path in tests or path in work.changed], []):
        for root in [source.root] if source.path in tests else source.inline_tests:
            found += examples_in(source.path, root)
    return found
