"""Turn lists of tests into findings that are short, stable from round to round, and hide no name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from harness.gates.report import Finding
from harness.gates.tests.names import function
from harness.gates.tests.results import Test, label
from harness.model.severity import Severity
from harness.system.text import at_most, count, digest, one_line

MAX_SINGLE = 25
MAX_LISTED = 200
MAX_EXPLAINED = 10
MAX_CASES_EXPLAINED = 2


def listing(tests: Iterable[Test], limit: int | None = None) -> str:
    labels = sorted(map(label, tests))
    return "\n".join(at_most(labels, limit) if limit else labels)


def failures(tests: Collection[Test], explain: Callable[[Test], str]) -> list[Finding]:
    """A finding for each failed test. When there are too many, different tests go before more cases of one."""
    turn = {case: number for cases in _by_function(tests) for number, case in enumerate(cases)}
    ordered = sorted(turn, key=lambda test: (turn[test], test))
    found = [
        Finding(Severity.P0, f"{label(test)} fails", test[0], detail=detail, test=label(test))
        for test in sorted(ordered[:MAX_EXPLAINED])
        for detail in [explain(test) if turn[test] < MAX_CASES_EXPLAINED else ""]
    ]
    if rest := ordered[MAX_EXPLAINED:]:
        found.append(Finding(Severity.P0, f"{count(len(rest), 'more test')} failed", detail=listing(rest, MAX_LISTED)))
    return found


def note(tests: Collection[Test], what: str) -> list[Finding]:
    return [Finding(Severity.P2, f"{count(len(tests), 'test')} {what}", detail=listing(tests, 20))] if tests else []


def holds(
    tests: Collection[Test], hold: str, what: str, explain: Callable[[Test], str], excuses: Mapping[Test, str]
) -> list[Finding]:
    """Findings that ask a person: one for each test, or if those are too many, for each file, or one for all."""
    found = []
    for excuse in sorted({excuses.get(test, "") for test in tests}):
        for group in _groups(sorted(test for test in tests if excuses.get(test, "") == excuse)):
            first = _by_function(group)[0][0]
            finding = Finding(
                Severity.P1, f"{label(first)} {what}", first[0], 0, explain(first), hold, label(first), excuse
            )
            found.append(_folded(finding, group, what) if group[1:] else finding)
    return found


def question(findings: list[Finding]) -> str:
    """What a person is asked about these findings, which hold the work."""
    changed = [finding for finding in findings if finding.hold == "changed_test"]
    others = [finding for finding in findings if finding.hold != "changed_test"]
    parts = []
    if total := sum(finding.stands_for for finding in changed):
        names = one_line(", ".join(finding.test.rpartition("::")[2] for finding in changed if finding.test), 120)
        fail = "version now fails" if total == 1 else "versions now fail"
        fact = f"It changed {count(total, 'existing test')} whose old {fail}"
        parts.append(f"{fact}: {names}" if names else fact)
    if others:
        parts.append(one_line(others[0].summary, 300))
    if len(others) > 1:
        parts.append(f"It has {count(len(others) - 1, 'more question')} for you")
    return " ".join(part if part.endswith((".", "?", "!")) else f"{part}." for part in parts)


def _by_function(tests: Iterable[Test]) -> list[list[Test]]:
    """The cases of each test. Go reports a test beside its subtests, and only they say what went wrong."""
    cases = defaultdict(list)
    for test in sorted(tests, key=lambda test: (test[1] == function(test), test)):
        cases[test[0], function(test)].append(test)
    return [cases[name] for name in sorted(cases)]


def _groups(tests: list[Test]) -> list[list[Test]]:
    if len(functions := _by_function(tests)) <= MAX_SINGLE:
        return functions
    by_file = defaultdict(list)
    for test in tests:
        by_file[test[0]].append(test)
    return list(by_file.values()) if len(by_file) <= MAX_SINGLE else [tests]


def _folded(first: Finding, group: list[Test], what: str) -> Finding:
    names, file = listing(group), first.file if group[0][0] == group[-1][0] else ""
    functions = len(_by_function(group))
    test = label((file, function(group[0]))) if functions == 1 else file
    subject = f"{test}, in {len(group)} cases," if functions == 1 else f"each of {len(group)} tests"
    # The digest keeps a clearance for these tests from covering any others.
    summary = f"{subject} {what} (set {digest(names)[:8]})"
    detail = f"{first.test}:\n{first.detail}\nAll of them:\n{names}"
    return replace(first, summary=summary, file=file, test=test, detail=detail, stands_for=functions)
