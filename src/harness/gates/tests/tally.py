"""Counts and names by outcome, for a gate's summary line and for the mission's report."""

from __future__ import annotations

from collections import Counter
from typing import Any

from harness.gates.tests.compare import Comparison
from harness.gates.tests.results import Run, Test, label

MAX_NAMES = 100


def details(base: Run, head: Run, change: Comparison) -> dict[str, Any]:
    """`counts` are exact, and `names` holds the first of each kind."""
    groups: dict[str, Counter[Test]] = {
        # A failure with no name is a file or a suite that could not load, and no test.
        "new": Counter({test: times for test, times in change.new.items() if test[1] or test not in head.failed}),
        "failed": change.broken,
        "lost": change.skipped + change.gone,
        "moved": Counter(change.moved.values()),
        "flaky": head.flaky,
        "always_skipped": head.skipped & base.skipped,
        "red_on_base": change.still_red,
    }
    counts = {"passed": head.passed.total(), "skipped": head.skipped.total(), "passed_on_base": base.passed.total()}
    counts["lost_by_skipping"] = change.skipped.total()
    return {
        "runners": head.runners,
        "counts": counts | {kind: tests.total() for kind, tests in groups.items()},
        "names": {kind: [label(test)[:300] for test in sorted(tests)[:MAX_NAMES]] for kind, tests in groups.items()},
    }


def summary(tests: dict[str, Any]) -> str:
    """Counts a skipped test that passed before only as lost."""
    counts = dict(tests["counts"])
    counts["newly_skipped"] = counts["skipped"] - counts["always_skipped"] - counts.get("lost_by_skipping", 0)
    kinds = ("failed", "new", "moved", "lost", "flaky", "red_on_base", "newly_skipped", "always_skipped")
    rest = (f"{counts[kind]} {kind.replace('_', ' ')}" for kind in kinds if counts[kind])
    return ", ".join([f"{counts['passed']} passed", *rest])
