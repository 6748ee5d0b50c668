"""What waits for a person, each with the commands that answer it."""

from __future__ import annotations

from harness.door import ledger
from harness.engine.scheduling import answers, remaining, schedule
from harness.engine.scheduling.schedule import Ask
from harness.engine.state import rounds
from harness.model.records import Mission, MissionState, Task, TaskState
from harness.model.severity import Severity
from harness.project import Project

MAX_WAIVERS_OFFERED = 3


def of_mission(project: Project, mission: Mission) -> list[Ask]:
    store = project.store
    stuck = {task.id: task for state in ("held", "failed") for task in store.all(Task, mission.id, state=state)}
    found = [ask for ask in schedule.agenda(project, mission).asks if ask.task not in stuck]
    if mission.state == MissionState.RUNNING and mission.reason:
        command = remaining.how_to_resume(project, mission.id)
        found.append(Ask(f"Nothing is driving {mission.id}. {mission.reason}", {"Go on": command}))
    found += [of_task(project, task) for task in stuck.values()]
    return found + of_actions(project, mission.id)


def of_actions(project: Project, mission_id: str = "") -> list[Ask]:
    """With those of no mission, or of one that was lost."""
    known = {mission.id for mission in project.store.all(Mission)} - {mission_id}
    return [wait for action in ledger.entries(project) if action.about not in known and (wait := _of_action(action))]


def of_task(project: Project, task: Task) -> Ask:
    """For a task that is held or has failed."""
    if task.state == TaskState.HELD:
        return schedule.task_question(project, task)
    blocking = [f for report in rounds.latest_reports(project.store, task) for f in report.findings if f.blocks]
    waivable = blocking[:MAX_WAIVERS_OFFERED] if all(finding.severity == Severity.P1 for finding in blocking) else []
    return Ask(f"{task.id} failed. {task.reason}", answers.to_failed(task, (f.id for f in waivable)), task.id)


def _of_action(action: ledger.Action) -> Ask | None:
    if action.state == "requested":
        question = f"The outside action {action.id} needs approval: {action.what}"
        return Ask(question, {"Approve": f"harness approve {action.id}"})
    if action.state == "unknown":
        options = {"It did": "--happened", "It did not": "--did-not-happen"}
        question = f"Nobody knows whether {action.id} happened: {action.what}"
        return Ask(question, {label: f"harness act {action.id} {option}" for label, option in options.items()})
    return None
