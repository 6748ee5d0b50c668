"""An evaluator's answers, one for each criterion and score."""

from __future__ import annotations

from harness.gates.report import Report
from harness.system.text import one_line
from harness.workflows.evaluation.terms import GATE

_WORST_FIRST = ("fail", "cannot-verify", "pass")


def evidence(reports: list[Report]) -> list[str]:
    details = next((report.details for report in reports if report.gate == GATE), {})
    lines = []
    for item in sorted(details.get("criteria", []), key=lambda item: _WORST_FIRST.index(item["result"])):
        lines += [
            f"{item['result']:14}{item['id']}. {one_line(item['text'])}",
            f"{'':14}{one_line(item['evidence'], 300)}",
        ]
    for item in details.get("scores", []):
        lines.append(f"{item['score']} of 5{'':8}{item['name']}: {one_line(item['evidence'], 300)}")
    return ["", *lines] if lines else []
