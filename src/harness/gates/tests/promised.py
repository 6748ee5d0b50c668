"""What a plan promised of the tests. Any one of the tests gates can keep a promise."""

from __future__ import annotations

from typing import Any

from harness.gates.order import PROMISES
from harness.gates.report import Finding, Report
from harness.gates.tests.names import named
from harness.gates.tests.results import Run, Test, label
from harness.gates.work import Work
from harness.text import count


def wants_failing_test(work: Work) -> bool:
    return not work.at_door and any(promise.needs_failing_test for promise in work.promises)


def evidence(work: Work, head: Run, failing_first: list[Test]) -> dict[str, Any]:
    """One gate's part of the answer, for its report."""
    outcomes, promised = {}, set()
    for pattern in (pattern for promise in work.promises for pattern in promise.tests):
        tests = named(pattern, head.tests)
        found = (name for name in ("failed", "passed", "skipped") if any(test in getattr(head, name) for test in tests))
        outcomes[pattern] = next(found, "missing")
        promised |= set(named(pattern, failing_first))
    return {
        "named": outcomes,
        "failing_first": sorted(map(label, failing_first))[:20],
        "promised_first": sorted(map(label, promised))[:1],
    }


def promises(work: Work, reports: list[Report]) -> Report | None:
    """Judge the promises across the reports of every tests gate. None if there is nothing to judge."""
    patterns = [pattern for promise in work.promises for pattern in promise.tests]
    gates = [gate for gate in work.config.gates.values() if gate.kind == "tests"]
    if patterns and not gates:
        fix = "Add a `tests:` gate to .harness/config.yaml, or take `test` out of the criterion."
        return Report(
            PROMISES, f"a criterion names the test `{patterns[0]}`, but no gate runs tests. {fix}", (), "error"
        )
    parts = [report.details["promised"] for report in reports if "promised" in report.details]
    # Such a gate may yet keep a promise, and the door will ask it.
    deferred = not work.at_door and any(gate.door_only and work.touches(gate) for gate in gates)

    findings, kept = [], []
    for pattern in patterns:
        outcomes = {part["named"].get(pattern, "missing") for part in parts}
        if "passed" in outcomes and "failed" not in outcomes:
            kept.append(pattern)
        elif "failed" in outcomes or not deferred:
            what = "fails" if "failed" in outcomes else "was skipped" if "skipped" in outcomes else "did not run"
            fix = "Write a test with exactly this name, where a tests gate runs it, and make it pass."
            findings.append(Finding("P0", f"`{pattern}`, which a criterion names, {what}", detail=fix, test=pattern))
    summary = [f"{count(len(kept), 'named test')} passed"] if kept else []

    first = [name for key in ("promised_first", "failing_first") for part in parts for name in part[key]]
    if first:
        summary.append(f"{first[0]} fails without the work")
    elif wants_failing_test(work) and parts and not deferred:
        fix = "A feature or a fix needs a test that shows it: one that passes now, and fails on the code as it was."
        findings.append(Finding("P0", "No new or changed test fails without the work", detail=fix))
    return Report(PROMISES, "; ".join(summary), tuple(findings)) if summary or findings else None
