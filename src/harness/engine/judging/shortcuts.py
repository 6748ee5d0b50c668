"""A shortcut in the source goes back to its worker once. Only if the worker insists is a person asked."""

from __future__ import annotations

from dataclasses import replace

from harness.engine.state import rounds
from harness.gates.report import Finding, Report
from harness.model.records import Mission, Task
from harness.model.transitions import repairs_left
from harness.project import Project

IF_NEEDED = "If the task cannot be done without it, leave it in, and a person will decide."


def for_worker(project: Project, mission: Mission, task: Task, report: Report) -> Report:
    """The report with each question turned into a fault, unless the worker has had it or can make no repair."""
    if not mission.is_plan or task.is_stage or repairs_left(task, project.config.budgets.repairs) < 1:
        return report
    earlier = (rounds.reports(task, round).get(report.gate) for round in rounds.earlier(project.store, task))
    told = {finding.id for old in earlier if old for finding in old.findings if finding.blocks or finding.hold}

    def judged(finding: Finding) -> Finding:
        if not finding.holds or finding.id in told:
            return finding
        return replace(finding, hold="", detail=f"{finding.detail}\n{IF_NEEDED}")

    return replace(report, findings=tuple(map(judged, report.findings)))
