"""The only code that stores a change of a task's or a mission's state. `model/transitions.py` decides each change.

Call these inside a transaction, on fresh records, which they bring up to date. Only the engine may import this
module: anything else hands an event to `writer.apply`.
"""

from __future__ import annotations

from harness.agents import budgets
from harness.model import events, transitions
from harness.model.records import Hold, Mission, MissionState, Round, Task, TaskState
from harness.project import Project
from harness.system.errors import FULL_DISK, BadInput
from harness.system.places import is_full, scratch_root
from harness.system.store import Store
from harness.system.text import one_line
from harness.workspaces.worktrees import Workspace


def record(store: Store, task: Task, event: events.Event) -> None:
    if isinstance(event, events.Submitted):
        store.put(Round(id=f"{task.id}#{task.round + 1}", mission=task.mission, commit=event.commit))
        store.log("submitted", task.mission, task.id, commit=event.commit, round=task.round + 1)
    elif isinstance(event, events.Faulted):
        store.log("fault", task.mission, task.id, kind=event.kind, reason=event.reason)
    for step in transitions.after(task, event):
        _become(store, task, step)


def move(store: Store, task: Task, state: TaskState, reason: str = "", hold: Hold | None = None) -> None:
    _become(store, task, transitions.enter(task, state, reason, hold))


def reject(project: Project, task: Task, reason: str, *, gates: tuple[str, ...] = (), failure: str = "") -> None:
    if is_full(project.repo.state) or is_full(scratch_root()):
        raise BadInput(FULL_DISK)  # which makes anything fail
    config = project.config
    own = {name: config.gates[name].repairs if name in config.gates else None for name in gates}
    _become(project.store, task, transitions.rejected(task, reason, failure, config.budgets.repairs, own))


def _become(store: Store, task: Task, new: Task) -> None:
    _save(store, task, new)
    vars(task).update(vars(new))


def _save(store: Store, old: Task, new: Task) -> None:
    if new.state != old.state:
        store.log("transition", new.mission, new.id, old=old.state, new=new.state, reason=one_line(new.reason, 300))
    store.put(new)


def move_mission(store: Store, mission: Mission, state: MissionState, reason: str = "") -> None:
    store.log("mission", mission.id, old=mission.state, new=state, reason=reason)
    if mission.state == MissionState.PAUSED:
        with budgets.updating(store, mission.id) as account:
            account.capped, account.wakes = False, 0
    mission.state, mission.reason = state, reason
    store.put(mission)


def settle(store: Store, mission_id: str) -> Mission:
    """Draw the consequences of what has merged or failed: for the other tasks, then for the mission."""
    mission = store.require(Mission, mission_id)
    for old, new in transitions.consequences(store.view(Task, mission_id)):
        _save(store, old, new)
    at_rest = mission.is_running and not store.count(Workspace, mission_id)
    if at_rest and (end := transitions.ending(mission, store.view(Task, mission_id))):
        move_mission(store, mission, *end)
    return mission
