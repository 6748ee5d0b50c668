"""Gather what waits for a person. `model/decisions.py` says how each is asked and answered."""

from __future__ import annotations

from harness.agents import budgets, refusals
from harness.door import ledger
from harness.engine.scheduling import remaining
from harness.engine.state import handovers, rounds
from harness.model import decisions
from harness.model.decisions import Decision
from harness.model.records import HoldKind, Mission, MissionState, Task, TaskState
from harness.model.severity import Severity
from harness.project import Project

MAX_WAIVERS_OFFERED = 3


def on_agenda(project: Project, mission: Mission, held: list[Task]) -> list[Decision]:
    """What an open mission needs in order to go on."""
    if not mission.is_open:
        return []
    if mission.state == MissionState.AWAITING_APPROVAL:
        return [decisions.of_plan(mission)]
    found = []
    if mission.state == MissionState.PAUSED and not _goes_on_by_itself(project, mission):
        command = remaining.how_to_resume(project, mission.id)
        found.append(Decision(mission.id, f"{mission.id} is paused. {mission.reason}", {"Answer": command}))
    found += [of_task(project, task) for task in held]
    if mission.amendment:
        found.append(decisions.of_plan(mission))
    return found


def _goes_on_by_itself(project: Project, mission: Mission) -> bool:
    return bool(budgets.account(project.store, mission.id).wakes) and handovers.has_driver(project, mission.id)


def of_mission(project: Project, mission: Mission) -> list[Decision]:
    """All that waits for a person, including what the mission can go on without."""
    found = on_agenda(project, mission, held=[])
    if mission.is_running and mission.reason:
        command = remaining.how_to_resume(project, mission.id)
        found.append(Decision(mission.id, f"Nothing is driving {mission.id}. {mission.reason}", {"Go on": command}))
    for state in (TaskState.HELD, TaskState.FAILED):
        found += [of_task(project, task) for task in project.store.all(Task, mission.id, state=state)]
    return found + of_actions(project, mission.id)


def of_actions(project: Project, mission_id: str = "") -> list[Decision]:
    """The outside actions that wait for a person: this mission's, and those of no mission or of a lost one."""
    known = {mission.id for mission in project.store.all(Mission)} - {mission_id}
    return [wait for action in ledger.entries(project) if action.about not in known and (wait := _of_action(action))]


def of_task(project: Project, task: Task) -> Decision:
    """For a task that is held or has failed."""
    if task.state == TaskState.HELD:
        needs_a_fix = task.held_for(HoldKind.FAULT, HoldKind.CHECKOUT)
        command = remaining.how_to_resume(project, task.mission) if needs_a_fix else ""
        return decisions.of_held(task, command, wants_permission=bool(refusals.wanted(project.store, task)))
    blocking = [f for report in rounds.latest_reports(project.store, task) for f in report.findings if f.blocks]
    waivable = blocking[:MAX_WAIVERS_OFFERED] if all(finding.severity == Severity.P1 for finding in blocking) else []
    return decisions.of_failed(task, (finding.id for finding in waivable))


def _of_action(action: ledger.Action) -> Decision | None:
    if action.state == "requested":
        question = f"The outside action {action.id} needs approval: {action.what}"
        return Decision(action.id, question, {"Approve": f"harness approve {action.id}"}, shown=action.shown)
    if action.state == "unknown":
        options = {"It did": "--happened", "It did not": "--did-not-happen"}
        choices = {label: f"harness act {action.id} {option}" for label, option in options.items()}
        return Decision(action.id, f"Nobody knows whether {action.id} happened: {action.what}", choices)
    return None
