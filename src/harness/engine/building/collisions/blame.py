"""Tell work that is wrong from work that only clashes with what has merged since it began."""

from __future__ import annotations

from collections.abc import Mapping

from harness.engine.state import rounds, states, targets
from harness.gates import graph, order
from harness.gates.report import Report
from harness.gates.work import Work
from harness.model.causes import Cause
from harness.model.events import Faulted
from harness.model.records import Mission, Task, TaskState
from harness.project import Project


def passes_alone(project: Project, mission: Mission, task: Task, tip: str, reports: Mapping[str, Report]) -> bool:
    """Whether the gates that failed on the tip pass on the commit as its worker left it."""
    failed = {gate for gate, report in reports.items() if report.status == "failed"}
    promises = rounds.promise(mission, task)
    gates = order.gates_for(project.config, promises)
    repeatable = {name for name, gate in gates.items() if gate.is_repeatable}
    if not mission.is_plan or not failed or not failed <= repeatable:
        return False
    commit = _as_submitted(project, task)
    fork = project.repo.git("merge-base", tip, commit)
    if fork == tip:
        return False
    at_door = any(gates[name].door_only for name in failed)
    alone = Work(project.repo, project.config, fork, commit, (commit,), promises, at_door=at_door)
    others = {name: Report(name) for name in gates if name not in failed}
    excuses = rounds.excuses(task, rounds.current(project.store, task))
    found = graph.judge(alone, others)
    return all(name in found and found[name].excusing(excuses).status in ("passed", "held") for name in failed)


def _as_submitted(project: Project, task: Task) -> str:
    """The commit that the worker submitted. Harness may have merged the tip into the task since."""
    submissions = project.store.events(task.mission, task.id, "submitted")
    return str(submissions[-1].data["commit"]) if submissions else task.commit


def excuse(project: Project, mission: Mission, task: Task, reports: Mapping[str, Report]) -> None:
    """Hand it back to a worker at no cost in repairs. Call it inside a transaction."""
    failed = ", ".join(gate for gate, report in reports.items() if report.status == "failed")
    reason = (
        f"It passed alone, but {failed} fails with what has reached {targets.branch(project, mission, task)} since."
    )
    states.record(project.store, task, Faulted(Cause.CONFLICT, reason, retry=TaskState.REJECTED))
