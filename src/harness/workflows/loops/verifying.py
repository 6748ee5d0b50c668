"""A verifier's report: a verdict on each result, and what the task missed."""

from __future__ import annotations

from harness.engine.state import rounds
from harness.gates.report import Finding, Report
from harness.model.records import VERIFICATION, Task
from harness.model.severity import Severity
from harness.project import Project
from harness.system.documents.parsing import Document
from harness.workflows.loops import results


def understand(project: Project, task: Task, document: Document) -> Report:
    """A verifier's answer as a report. A refuted result is dropped; a missed one sends the task back, once."""
    store, data = project.store, document.data
    size = len(results.submitted(store, task))
    verdicts = {}
    for place, verdict in enumerate(data["verdicts"]):
        if verdict["result"] > size or verdict["result"] in verdicts:
            document.fail(("verdicts", place, "result"), f"There are {size} results. Give each one verdict.")
        verdicts[verdict["result"]] = verdict
    if left := [str(number) for number in range(1, size + 1) if number not in verdicts]:
        document.fail(("verdicts",), f"These results have no verdict: {', '.join(left[:30])}. Judge each one.")
    missed = data.get("missed", [])
    again = any(VERIFICATION in old.reports for old in rounds.earlier(store, task))
    excused = "new in a later round, so it is passed on as a gap" if again else ""
    findings = [Finding(Severity.P1, f"It missed: {text}", excused=excused) for text in missed]
    confidence = data.get("confidence", "high")
    if confidence == "low":
        findings.append(
            Finding(Severity.P2, f"The verifier has low confidence in round {task.round}.", hold="confidence")
        )
    held = sum(verdict["holds"] for verdict in verdicts.values())
    details = {"confidence": confidence, "verdicts": [verdicts[n] for n in sorted(verdicts)], "missed": missed}
    return Report(VERIFICATION, f"{held} of {size} results hold", tuple(findings), details=details)
