"""The one way to move a task from outside the engine."""

from __future__ import annotations

from harness.engine.state import states
from harness.model.events import Event
from harness.model.records import OVER, Task, TaskState
from harness.project import Project


def apply(project: Project, task: Task, event: Event) -> None:
    """Lock, reload, move and settle, and bring `task` up to date.

    The event is about the task as the caller read it, so it is ignored if the task has moved on since.
    """
    store = project.store
    with store.transaction():
        now = store.fresh(task)
        if (now.state, now.round) == (task.state, task.round):
            states.record(store, now, event)
            if now.state in (*OVER, TaskState.WAITING, TaskState.REJECTED):
                states.settle(store, task.mission)
        vars(task).update(vars(store.fresh(now)))
