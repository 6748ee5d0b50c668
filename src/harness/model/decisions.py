"""All that waits for a person, each with the commands that answer it. Every view offers these."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from harness.model.records import HoldKind, Mission, Task
from harness.system.text import one_line


@dataclass(frozen=True)
class Decision:
    subject: str  # as a command names it: a mission, a task or an outside action
    question: str
    choices: dict[str, str]  # what it does -> the command; the likeliest first
    digest: str = ""  # what a yes counts for: a plan's hash, or a task's commit
    shown: bool = True  # whether code, rather than a model, has shown that to the person
    task: str = ""  # its id, if the subject is one
    results: tuple[str, ...] = ()  # the first of those that a human gate rests on


def of_plan(mission: Mission) -> Decision:
    what = "An amendment to" if mission.amendment else "The plan of"
    digest = mission.amendment.hash if mission.amendment else mission.hash
    choices = {"Answer": f"harness approve {mission.id}"}
    return Decision(mission.id, f"{what} {mission.id} needs approval.", choices, digest, mission.shown)


def of_held(task: Task, how_to_resume: str, *, wants_permission: bool = False) -> Decision:
    assert task.hold is not None
    if task.held_for(HoldKind.MERGE):
        choices = {"Merge": f"harness merge {task.mission}"}
    elif task.held_for(HoldKind.REMOVED):
        choices = {"Merge again": _yes(task), "Count as merged": f"harness approve {task.ref} --merged"}
        choices |= _send_back(task)
    elif wants_permission:
        choices = {"Allow": f"harness approve {task.ref}"} | _send_back(task)
    elif task.held_for(HoldKind.DECISION):
        # A human gate or a first slice only asks, and has no work to send back.
        choices = {"Approve": _yes(task)} | (_send_back(task) if task.round else {})
        choices |= _try_again(task) if task.spec.terms else {}
    else:
        choices = {"Once fixed": how_to_resume}
    question = f"{task.id} is held. {task.reason}"
    return Decision(task.ref, question, choices | _drop(task), task.commit, task=task.id, results=task.hold.results)


def of_failed(task: Task, waivable: Iterable[str] = ()) -> Decision:
    waivers = {f"Waive {name}": f'{_yes(task)} --waive {name} --reason "why"' for name in waivable}
    choices = _try_again(task) | _send_back(task) | waivers | _drop(task)
    return Decision(task.ref, f"{task.id} failed. {task.reason}", choices, task.commit, task=task.id)


def joined(decisions: list[Decision]) -> list[Decision]:
    """Tasks that are held for one reason, and that one command frees, make one question."""
    groups: dict[tuple[str, tuple[str, str]], list[Decision]] = {}
    for each in decisions:
        reason = each.question.removeprefix(f"{each.task} is held.")
        groups.setdefault((reason, next(iter(each.choices.items()))), []).append(each)
    found = []
    for (reason, choice), (first, *rest) in groups.items():
        names = one_line(", ".join(each.task for each in (first, *rest)), 120)
        question = f"{len(rest) + 1} tasks are held ({names}).{reason}"
        found.append(replace(first, question=question, choices=dict([choice])) if rest else first)
    return found


def _yes(task: Task) -> str:
    """A command that is read now may be pasted much later, when the task holds other work."""
    return f"harness approve {task.ref}" + (f" --at {task.commit[:8]}" if task.commit else "")


def _try_again(task: Task) -> dict[str, str]:
    return {"Try again": f"harness approve {task.ref} --repairs 1"}


def _send_back(task: Task) -> dict[str, str]:
    return {"Send back": f'harness approve {task.ref} --send-back "what to change"'}


def _drop(task: Task) -> dict[str, str]:
    return {"Drop": f"harness approve {task.ref} --drop"}
