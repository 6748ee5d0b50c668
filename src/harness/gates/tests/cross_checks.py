"""Run one side's tests on the other side's code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from difflib import unified_diff
from functools import partial

from harness.gates.tests import bystanders
from harness.gates.tests.changes import affected, crossing
from harness.gates.tests.changes.sides import Sides
from harness.gates.tests.compare import Comparison, compare
from harness.gates.tests.moves import Moves
from harness.gates.tests.results import Run, Test
from harness.gates.tests.suite import Selection, Suite

MAX_WHOLE = 1500


def weakened(suite: Suite, sides: Sides, base: Run, head: Run, change: Comparison) -> dict[Test, str]:
    """The tests whose old versions do not pass on the new code, each with the reason."""
    found = _moved_and_edited(sides, change)
    if not (wanted := affected.old_tests(sides, base)):
        return found
    commit = crossing.old_tests_on_new_code(sides)
    if not sides.work.repo.changed(commit, sides.work.base):
        return found
    only = _selection(wanted, base)
    crossed = suite.attempt(commit, only, known=base)
    broken = _not_passing(sides, sides.work.base, base, wanted, crossed)
    # Some tests pass only after others, so a failure among a few counts only if the same few pass on the base.
    if broken and only:
        few = suite.attempt(sides.work.base, only, known=base)
        if _not_passing(sides, sides.work.base, base, broken, few):
            crossed = suite.attempt(commit, None, known=base)
            broken = _not_passing(sides, sides.work.base, base, wanted, crossed)
    spared = bystanders.among(sides, broken, crossed, head)
    return found | {test: _why(crossed, test) for test in broken if test not in spared}


def failing_first(suite: Suite, sides: Sides, base: Run, head: Run) -> list[Test]:
    """Tests that pass on the work, and do not without its code."""
    if mended := [test for test in base.failed if test in head.passed and test not in head.failed]:
        return mended
    if not (wanted := affected.new_tests(sides, head)):
        return []
    commit = crossing.new_tests_on_old_code(sides)
    if not sides.work.repo.changed(commit, sides.work.head):
        return []
    crossed = suite.attempt(commit, _selection(wanted, head), known=head, rerun=False)
    shared = {change.path for change in sides.changes if change.side == "shared"}
    # A test that is missing could not be loaded, or lives in a file of code that the base does not have.
    return [
        test
        for test in _not_passing(sides, sides.work.head, head, wanted, crossed)
        if test in crossed.failed
        or (test not in crossed.skipped and (crossed.status or crossed.failed - base.failed or test[0] in shared))
    ]


def before_and_after(sides: Sides, test: Test, now: Test) -> str:
    """What a reviewer needs in order to say whether the change was called for."""
    work = sides.work
    old, new = sides.source_of(work.base, test), sides.source_of(work.head, now)
    if old and new and old != new:
        if max(len(old), len(new)) <= MAX_WHOLE:
            return f"Before:\n{old}\nAfter:\n{new}"
        # The beginnings of a long table of cases would look alike.
        _, _, *edit = unified_diff(old.split("\n"), new.split("\n"), n=2, lineterm="")
        return _as_diff(edit)
    paths = [change.path for change in sides.changes if change.status != "A" or change.side == "runner"]
    paths = sorted(paths or [change.path for change in sides.changes], key=lambda path: path != test[0])[:5]
    diffs = map(work.diff, paths)
    return _as_diff(line for diff in diffs for line in diff.splitlines() if not line.startswith(("diff ", "index ")))


def _as_diff(lines: Iterable[str]) -> str:
    return "Before (-) and after (+):\n" + "\n".join(lines)[:2500]


def _moved_and_edited(sides: Sides, change: Comparison) -> dict[Test, str]:
    """A test that lived in a file of code, now deleted, has nowhere to be run in its old form."""
    followed = {each.source for each in sides.changes if each.status == "A"}
    deleted = {each.path for each in sides.changes if each.side == "shared" and each.status == "D"} - followed
    return {
        test: "It cannot be run, because the code that it shared a file with is gone."
        for test, now in change.moved.items()
        if test[0] in deleted
        and sides.source_of(sides.work.base, test).split() != sides.source_of(sides.work.head, now).split()
    }


def _not_passing(sides: Sides, commit: str, run: Run, wanted: list[Test], other: Run) -> list[Test]:
    """Of the `wanted` tests of `run`, those that the other run does not pass under any name."""
    expected = Counter({test: run.passed[test] for test in (*wanted, *other.failed)})
    unwanted = run.passed - expected
    before = replace(run, passed=+expected, skipped=run.skipped + unwanted)
    read = partial(sides.read, commit)
    renamed = {path for each in sides.changes if each.side == "shared" for path in (each.path, each.source)}
    change = compare(before, other, Moves(renamed, read, read))
    failing = [test for test, now in change.moved.items() if now in other.failed]
    return [*(change.broken & expected), *change.skipped, *change.gone, *failing]


def _selection(wanted: list[Test], run: Run) -> Selection:
    return None if {file for file, _ in wanted} >= {file for file, _ in run.passed} else wanted


def _why(run: Run, test: Test) -> str:
    if test in run.skipped:
        return "It is skipped."
    return run.messages.get(test) or ("It timed out." if run.timed_out else run.explain((test[0], "")))
