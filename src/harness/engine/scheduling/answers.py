"""The commands with which a person settles a task. Every view offers these."""

from __future__ import annotations

from collections.abc import Iterable

from harness.agents import refusals
from harness.engine.scheduling import remaining
from harness.model.records import Task
from harness.project import Project


def to_held(project: Project, task: Task) -> dict[str, str]:
    if task.hold["kind"] == "merge":
        return {"Merge": f"harness merge {task.mission}"} | _drop(task)
    if task.hold["kind"] == "removed":
        answers = {"Merge again": _yes(task), "Count as merged": f"harness approve {task.ref} --merged"}
        return answers | _send_back(task) | _drop(task)
    if refusals.wanted(project.store, task):
        return {"Allow": f"harness approve {task.ref}"} | _send_back(task) | _drop(task)
    if task.hold["kind"] != "decision":
        return {"Once fixed": remaining.how_to_resume(project, task.mission)} | _drop(task)
    # A human gate or a pilot only asks, and has no work to send back.
    answers = {"Approve": _yes(task)} | (_send_back(task) if task.round else {})
    return answers | (_try_again(task) if task.spec.terms else {}) | _drop(task)


def to_failed(task: Task, waivable: Iterable[str]) -> dict[str, str]:
    waivers = {f"Waive {name}": f'{_yes(task)} --waive {name} --reason "why"' for name in waivable}
    return _try_again(task) | _send_back(task) | waivers | _drop(task)


def _yes(task: Task) -> str:
    """A command that is read now may be pasted much later, when the task holds other work."""
    return f"harness approve {task.ref}" + (f" --at {task.commit[:8]}" if task.commit else "")


def _try_again(task: Task) -> dict[str, str]:
    return {"Try again": f"harness approve {task.ref} --repairs 1"}


def _send_back(task: Task) -> dict[str, str]:
    return {"Send back": f'harness approve {task.ref} --send-back "what to change"'}


def _drop(task: Task) -> dict[str, str]:
    return {"Drop": f"harness approve {task.ref} --drop"}
