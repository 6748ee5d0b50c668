"""Tests that the work left alone, and that a cross-check lost only because a neighbour's old version stopped the run.

One old test that no longer compiles takes its whole Go package or Rust crate with it.
"""

from __future__ import annotations

from harness.gates.tests.changes import additions, affected, crossing
from harness.gates.tests.changes.sides import SOURCE, Change, Sides
from harness.gates.tests.results import Run, Test


def among(sides: Sides, broken: list[Test], crossed: Run, head: Run) -> set[Test]:
    """The `broken` tests that did not run only because of an edit to another test, and that pass on the work."""
    unrun = [test for test in broken if test not in crossed.tests and test in head.passed]
    if not unrun or not all(_spares_others(sides, change) for change in affected.weakening(sides)):
        return set()
    spared = {test for test in unrun if _is_unchanged(sides, test)}
    # Where no test is left to blame, only a compiler vouches that what was edited, such as a benchmark, stood alone.
    return spared if set(broken) - spared or all(file.endswith((".go", ".rs")) for file, _ in spared) else set()


def _spares_others(sides: Sides, change: Change) -> bool:
    path, work = change.path, sides.work
    if change.side not in ("whole", "shared") or change.status == "A" or not path.endswith(SOURCE):
        return False
    if change.side == "whole" and path not in sides.with_results and not path.endswith("_test.go"):
        return False
    old = crossing.blended(sides, change) if change.side == "shared" else sides.read(work.base, path)
    if change.status == "D":
        # Its helpers may live on, changed, in a new file.
        replaced = any(other.status == "A" for other in sides.changes)
        return not replaced and not additions.meddles(old, old)
    return additions.only_edits_tests(path, old, sides.read(work.head, path))


def _is_unchanged(sides: Sides, test: Test) -> bool:
    """A test that is not written in its own file, such as an inherited one, may have been changed in another."""
    old, new = (sides.source_of(commit, test) for commit in (sides.work.base, sides.work.head))
    # Rust's documentation lies outside its tests, so an edit to an example there has been seen already.
    return old == new and bool(old or (test[0].endswith(".rs") and test[1].startswith("doc ")))
