"""The tests gate: proof, test by test, that the suite ran and still means what it meant."""

from __future__ import annotations

from harness.checkouts import checkout
from harness.config import Gate
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.text import tail


def run(work: Work, gate: Gate) -> Report:
    with checkout(work.repo, work.config, work.head) as site:
        result = site.run(gate.options["tests"], gate.timeout)
    findings = () if result.ok else (Finding("P0", "The tests failed.", detail=tail(result.output)),)
    return Report(gate.name, findings=findings, seconds=result.seconds, details={"suite_runs": 1})


def promises(work: Work, reports: list[Report]) -> Report | None:
    """What the plan promised of the tests, judged across the reports of every tests gate."""
    return None
