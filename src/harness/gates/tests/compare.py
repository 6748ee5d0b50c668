"""What became of each test between two runs."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from harness.gates.tests.moves import Moves
from harness.gates.tests.results import Run, Test


@dataclass(frozen=True)
class Comparison:
    broken: Counter[Test]  # fail now, and did not before
    still_red: Counter[Test]
    skipped: Counter[Test]  # passed before
    gone: Counter[Test]  # passed before
    moved: dict[Test, Test]
    new: Counter[Test]
    moved_red: dict[Test, Test]


def compare(before: Run, after: Run, moves: Moves) -> Comparison:
    failures = after.failed - before.failed
    moved_red = moves.by_name(before.failed - after.tests, failures - before.tests)
    broken = failures - Counter(moved_red.values())
    missing = before.passed - after.passed - failures
    skipped = missing & (after.skipped - before.skipped)
    gone, arrivals = missing - skipped, after.tests - before.tests - after.skipped - Counter(moved_red.values())
    moved = moves.by_name(gone, arrivals) | moves.by_source(gone, arrivals)
    return Comparison(broken, after.failed - broken, skipped, +gone, moved, +arrivals, moved_red)
