"""How a mission is moved from outside the engine: begun, replaced, amended, paused or recovered."""

from __future__ import annotations

from harness.engine.state import ownership, removals, states
from harness.model.records import Mission, MissionState, Stage, Task, TaskState
from harness.project import Project
from harness.system.store import Store


def begin(project: Project, mission: Mission, session: str, approved_by: str = "") -> Mission:
    """For a mission that is stored with its tasks. One that nobody has approved stays in the state that it has."""
    with project.store.transaction():
        ownership.take(project, mission, session)
        if approved_by:
            approve(project.store, mission, approved_by)
        return states.settle(project.store, mission.id)


def approve(store: Store, mission: Mission, by: str) -> None:
    store.log("approval", mission.id, decision="approve", by=by, hash=mission.hash)
    states.move_mission(store, mission, MissionState.RUNNING)


def supersede(store: Store, draft: Mission, what: str) -> None:
    states.move_mission(store, draft, MissionState.STOPPED, f"A newer {what} replaced it before it was approved.")


def reopen(store: Store, mission: Mission) -> None:
    if not mission.is_running:
        states.move_mission(store, mission, MissionState.RUNNING)


def complete(store: Store, mission: Mission) -> None:
    states.move_mission(store, mission, MissionState.COMPLETE)


def pause(store: Store, mission: Mission, reason: str) -> None:
    with store.transaction():
        if (mission := store.fresh(mission)).is_running:
            states.move_mission(store, mission, MissionState.PAUSED, reason)


def decided(store: Store, mission_id: str) -> None:
    """A person's decision may let a mission go on that had ended for want of it."""
    mission = store.get(Mission, mission_id)
    if mission and mission.state in (MissionState.BUDGET_EXHAUSTED, MissionState.BLOCKED):
        states.move_mission(store, mission, MissionState.RUNNING)
    states.settle(store, mission_id)


def amendment_changed(store: Store, mission: Mission) -> None:
    """A mission does not end while an amendment waits, so it may end now."""
    store.put(mission)
    states.settle(store, mission.id)


def recovered(project: Project, mission: Mission, old_id: str) -> None:
    """Stop a recovered mission. It may have been stopped or never approved, so a person says whether it goes on."""
    store = project.store
    removals.notice_old_reverts(project, mission)
    with store.transaction():
        mission = states.settle(store, mission.id)
        states.move_mission(store, mission, MissionState.STOPPED, f"It was recovered from {old_id}.")


def restore_merged(store: Store, mission: Mission, commits: dict[str, str]) -> None:
    """Git shows that these tasks merged before the database was lost, so they pass through no other state."""
    for task in store.all(Task, mission.id):
        if task.id in commits:
            task.state, task.merged = TaskState.MERGED, commits[task.id]
            store.put(task)


def replan(store: Store, mission: Mission, tasks: list[Task], affected: set[str]) -> None:
    """Store an amended plan's tasks, and start those again that it affects."""
    stored = {task.id: task for task in store.all(Task, mission.id)}
    wanted = {task.id: task for task in tasks}
    for name in affected - wanted.keys():
        if not stored[name].is_done:
            states.move(store, stored[name], TaskState.DROPPED, "An amendment removed it.")
    for name, fresh in wanted.items():
        task = stored.get(name, fresh)
        task.rank, task.repairs = fresh.rank, fresh.repairs
        if name in affected and task is not fresh:
            task.title, task.needs, task.spec, task.stage = fresh.title, fresh.needs, fresh.spec, fresh.stage
            _start_again(store, task)
        if task.is_stage and name in affected:
            fixes = {other.id: other.spec.fixes for other in stored.values() if other.spec.fixes}
            task.needs += [fix for fix, stage in fixes.items() if stage == name or task.stage == Stage.DELIVERY]
        store.put(task)


def _start_again(store: Store, task: Task) -> None:
    """Its commits stay. Its verdicts and failures were about another task, and no longer count."""
    task.since, task.spent, task.spent_by_gate, task.granted, task.failure, task.faults = task.round, 0, {}, 0, "", {}
    if task.commit and not task.is_stage:
        text = "The plan changed this task after the last attempt. Hold its commits against what it asks now."
        store.log("note", task.mission, task.id, text=text, by="harness")
    states.move(store, task, TaskState.WAITING, "An amendment changed it.")
