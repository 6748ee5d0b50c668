"""What the first slice of a fan-out showed."""

from __future__ import annotations

from typing import NamedTuple

from harness.agents import spend
from harness.engine.state import rounds
from harness.engine.state.history import is_review
from harness.model.causes import Cause
from harness.model.records import Task
from harness.model.severity import Severity
from harness.system.store import Store
from harness.system.text import count
from harness.workflows.loops import results


class Figures(NamedTuple):
    tried: int
    passed: int
    first_time: int
    alarms: int  # results that were submitted, or for tasks that write, blocking findings of reviewers
    false_alarms: int  # those that were refuted, or did not stand
    conflicts: int  # merges that failed, and results on which two verifiers disagree
    seconds: float
    dollars: float | None
    left: int

    @property
    def is_good(self) -> bool:
        """Good enough to go on where plans need no approval."""
        return self.passed == self.tried and not self.conflicts and self.false_alarms * 2 <= self.alarms

    def describe(self) -> str:
        def effort(scale: float) -> str:
            seconds = self.seconds * scale
            time = f"{seconds:.0f}s" if seconds < 120 else f"{seconds / 60:.0f} minutes"
            return f"{time}, " + ("cost unknown" if self.dollars is None else f"${self.dollars * scale:,.2f}")

        return (
            f"The pilot passed {self.passed} of {self.tried} ({self.first_time} at the first attempt), with "
            f"{count(self.false_alarms, 'false alarm')} in {self.alarms} and {count(self.conflicts, 'conflict')}: "
            f"{effort(1)}. At that rate the other {self.left} take {effort(self.left / self.tried)}."
        )


def measure(store: Store, stage: Task) -> Figures:
    tasks = results.needs_of(store, stage)
    events = [event for task in tasks for event in store.events(task.mission, task.id)]
    conflicts = sum(event.kind == "fault" and event.data["kind"] == Cause.CONFLICT for event in events)
    if tasks[0].read_only:
        joined = results.join(store, tasks)
        alarms, false_alarms, conflicts = joined.submitted, joined.refuted, conflicts + joined.disputed
    else:
        raised = {
            (task.id, finding.id): bool(finding.excused)
            for task in tasks
            for round in rounds.history(store, task)
            for report in rounds.reports(task, round).values()
            for finding in report.findings
            if is_review(report) and finding.severity != Severity.P2
        }
        alarms, false_alarms = len(raised), sum(raised.values())
    began = [event.at for event in events if event.kind == "agent_started"]
    ended = [event.at for event in events if event.kind == "transition"]
    spent = spend.by_task(store, stage.mission)
    costs = [spent[task.id].dollars if task.id in spent else None for task in tasks if task.attempts]
    passed = [task for task in tasks if task.is_merged]
    gather = store.require(Task, stage.spec.fan, stage.mission)
    return Figures(
        tried=len(tasks),
        passed=len(passed),
        first_time=sum(not task.spent for task in passed),
        alarms=alarms,
        false_alarms=false_alarms,
        conflicts=conflicts,
        seconds=round(max(ended) - min(began), 3) if began else 0,
        dollars=None if None in costs or not costs else sum(cost or 0 for cost in costs),
        left=len(gather.needs) - len(tasks),
    )
