"""What waits for a person, each with the commands that answer it."""

from __future__ import annotations

from typing import NamedTuple

from harness.door import ledger
from harness.mission import rounds, schedule
from harness.mission.records import Mission, Task
from harness.project import Project

MAX_WAIVERS_OFFERED = 3


class Wait(NamedTuple):
    question: str
    answers: dict[str, str]  # what it does -> the command; the likeliest first
    task: str = ""


def of_mission(project: Project, mission: Mission) -> list[Wait]:
    store = project.store
    stuck = {task.id: task for state in ("held", "failed") for task in store.all(Task, mission.id, state=state)}
    asks = [ask for ask in schedule.agenda(project, mission).asks if ask.task not in stuck]
    found = [Wait(ask.question, {"Answer": ask.command}, ask.task) for ask in asks]
    found += [of_task(project, task) for task in stuck.values()]
    for action in ledger.entries(project):
        if action.about in ("", mission.id) and (wait := _of_action(action)):
            found.append(wait)
    return found


def of_task(project: Project, task: Task) -> Wait:
    """For a task that is held or has failed."""
    approve = f"harness approve {task.ref}"
    send_back = f'{approve} --send-back "what to change"'
    # A command that is read now may be pasted much later, when the task holds other work.
    bound = f"{approve} --at {task.commit[:8]}" if task.commit else approve
    if task.state == "held" and task.hold["kind"] != "decision":
        answers = {"Merge" if task.hold["kind"] == "merge" else "Once fixed": schedule.task_question(task).command}
    elif task.state == "held":
        # A human gate or a pilot only asks, and has no work to send back.
        answers = {"Approve": bound} | ({"Send back": send_back} if task.round else {})
        answers |= {"Try again": f"{approve} --repairs 1"} if "terms" in task.spec else {}
    else:
        blocking = [f for report in rounds.latest_reports(project.store, task) for f in report.findings if f.blocks]
        answers = {"Try again": f"{approve} --repairs 1", "Send back": send_back}
        if all(finding.severity == "P1" for finding in blocking):
            for finding in blocking[:MAX_WAIVERS_OFFERED]:
                answers[f"Waive {finding.id}"] = f'{bound} --waive {finding.id} --reason "why"'
    question = f"{task.id} {'is held' if task.state == 'held' else 'failed'}. {task.reason}"
    return Wait(question, answers | {"Drop": f"{approve} --drop"}, task.id)


def _of_action(action: ledger.Action) -> Wait | None:
    if action.state == "requested":
        question = f"The outside action {action.id} needs approval: {action.what}"
        return Wait(question, {"Approve": f"harness approve {action.id}"})
    if action.state == "unknown":
        answers = {"It did": "--happened", "It did not": "--did-not-happen"}
        question = f"Nobody knows whether {action.id} happened: {action.what}"
        return Wait(question, {label: f"harness act {action.id} {option}" for label, option in answers.items()})
    return None
