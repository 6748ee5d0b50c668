"""Turn lists of tests into findings that are short, stable from round to round, and hide no name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from harness.gates.report import Finding
from harness.gates.tests.names import named
from harness.gates.tests.results import Test, label
from harness.gates.work import Promise
from harness.text import count, digest

MAX_SINGLE = 25
MAX_LISTED = 200
MAX_EXPLAINED = 10


def listing(tests: Iterable[Test], limit: int | None = None) -> str:
    labels = sorted(map(label, tests))
    rest = [f"and {len(labels) - limit} more"] if limit and len(labels) > limit else []
    return "\n".join([*labels[:limit], *rest])


def failures(tests: Collection[Test], explain: Callable[[Test], str]) -> list[Finding]:
    ordered = sorted(tests)
    found = [
        Finding("P0", f"{label(test)} fails", test[0], detail=explain(test), test=label(test))
        for test in ordered[:MAX_EXPLAINED]
    ]
    if rest := ordered[MAX_EXPLAINED:]:
        found.append(Finding("P0", f"{count(len(rest), 'more test')} failed", detail=listing(rest, MAX_LISTED)))
    return found


def note(tests: Collection[Test], what: str) -> list[Finding]:
    return [Finding("P2", f"{count(len(tests), 'test')} {what}", detail=listing(tests, 20))] if tests else []


def holds(
    tests: Collection[Test], hold: str, what: str, explain: Callable[[Test], str], promises: Iterable[Promise]
) -> list[Finding]:
    """One finding a test. Where that is too many to read, one a file, or else one for all."""
    excuses = {
        test: f"{promise.task} declared it in changes_tests"
        for promise in promises
        for pattern in promise.changes_tests
        for test in named(pattern, tests)
    }
    found = []
    for excuse in sorted({excuses.get(test, "") for test in tests}):
        for group in _groups(sorted(test for test in tests if excuses.get(test, "") == excuse)):
            first = group[0]
            finding = Finding("P1", f"{label(first)} {what}", first[0], 0, explain(first), hold, label(first), excuse)
            found.append(_folded(finding, group, what) if group[1:] else finding)
    return found


def _groups(tests: list[Test]) -> list[list[Test]]:
    if len(tests) <= MAX_SINGLE:
        return [[test] for test in tests]
    by_file = defaultdict(list)
    for test in tests:
        by_file[test[0]].append(test)
    return list(by_file.values()) if len(by_file) <= MAX_SINGLE else [tests]


def _folded(first: Finding, group: list[Test], what: str) -> Finding:
    names, file = listing(group), first.file if group[0][0] == group[-1][0] else ""
    # The digest keeps a clearance for these tests from covering any others.
    summary = f"each of {len(group)} tests {what} (set {digest(names)[:8]})"
    return replace(
        first, summary=summary, file=file, test=file, detail=f"{first.test}:\n{first.detail}\nAll of them:\n{names}"
    )
