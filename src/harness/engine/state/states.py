"""Every change of a task's or a mission's state. Call these inside a transaction, on fresh records."""

from __future__ import annotations

from collections import defaultdict

from harness.agents import budgets
from harness.config.settings import Config
from harness.model.causes import Cause
from harness.model.records import (
    DONE,
    JUDGING,
    OVER,
    STARTABLE,
    Mission,
    MissionState,
    Stage,
    Task,
    TaskState,
)
from harness.project import Project
from harness.system.errors import FULL_DISK, BadInput
from harness.system.places import is_full, scratch_root
from harness.system.store import Store
from harness.system.text import count, one_line
from harness.workspaces.worktrees import Workspace

_SENT_BACK = ("rejected", "failed", "held", "dropped")
TRANSITIONS = {
    "waiting": ("ready", "blocked", "dropped", "submitted", "rejected"),
    "ready": ("claimed", "rejected", "waiting", "held", "dropped", "submitted"),
    "claimed": ("in_progress", "ready", *_SENT_BACK),
    "in_progress": ("submitted", "ready", *_SENT_BACK),
    "submitted": ("checking", *_SENT_BACK),
    "checking": ("submitted", "in_review", "approved", *_SENT_BACK),
    "in_review": ("submitted", "checking", *_SENT_BACK),
    "approved": ("merged", "submitted", *_SENT_BACK),
    "rejected": ("claimed", "submitted", "held", "dropped"),
    "held": ("ready", *JUDGING, "approved", "merged", *_SENT_BACK),
    "failed": ("rejected", "submitted", "dropped"),
    "blocked": ("waiting", "dropped"),
    "merged": ("held",),
    "dropped": (),
}
# Faults that are not the worker's spend no repair. Past its bound, each waits for a person.
FAULT_BOUNDS: dict[str, int] = {
    Cause.SETUP: 1,
    Cause.START: 2,
    Cause.PERMISSION: 1,
    Cause.REVIEW: 2,
    Cause.CONFLICT: 4,
    Cause.MOVED: 10,
    Cause.MESSAGE: 2,
    Cause.REMOTE: 2,
    Cause.RUNNER: 2,
    Cause.TRANSIENT: 5,
}


def move(store: Store, task: Task, state: str, reason: str = "") -> None:
    if state != task.state:
        # An amendment, or a failed evaluation, sends anything that has not merged back to wait for its needs.
        if state not in TRANSITIONS[task.state] and (state != "waiting" or task.state == TaskState.MERGED):
            raise AssertionError(f"{task.ref} cannot go from {task.state} to {state}")
        store.log("transition", task.mission, task.id, old=task.state, new=state, reason=one_line(reason, 300))
    task.state, task.reason = TaskState(state), reason
    if state != "held":
        task.hold = {}
    if state not in ("in_review", "held"):
        task.reviews = {}
    store.put(task)


def mark_merged(store: Store, task: Task, commit: str, reason: str) -> None:
    task.merged, task.removed = commit, ""
    move(store, task, "merged", reason)


def move_mission(store: Store, mission: Mission, state: str, reason: str = "") -> None:
    store.log("mission", mission.id, old=mission.state, new=state, reason=reason)
    if mission.state == MissionState.PAUSED:
        with budgets.updating(store, mission.id) as account:
            account.capped, account.wakes = False, 0
    mission.state, mission.reason = MissionState(state), reason
    store.put(mission)


def repairs_left(config: Config, task: Task) -> int:
    """Negative once the last attempt has failed."""
    repairs = config.budgets.repairs
    return (repairs if task.repairs is None else min(repairs, task.repairs)) + task.granted - task.spent


def reject(project: Project, task: Task, reason: str, *, gates: tuple[str, ...] = (), failure: str = "") -> None:
    """The worker's own failure: it spends a repair, or ends the task."""
    if is_full(project.repo.state) or is_full(scratch_root()):
        raise BadInput(FULL_DISK)  # which makes anything fail
    config = project.config
    task.spent += 1
    for gate in gates:
        task.spent_by_gate[gate] = task.spent_by_gate.get(gate, 0) + 1
    own = {name: gate.repairs for name, gate in config.gates.items() if gate.repairs is not None}
    exhausted = [gate for gate in gates if gate in own and task.spent_by_gate[gate] > own[gate] + task.granted]
    repeated, task.failure = bool(failure) and failure == task.failure, failure
    if repairs_left(config, task) < 0:
        move(project.store, task, "failed", f"No repair is left after {count(task.spent, 'failed attempt')}. {reason}")
    elif exhausted:
        move(project.store, task, "failed", f"The gate {exhausted[0]} has no repair left. {reason}")
    elif repeated:
        move(project.store, task, "failed", f"Two rounds in a row failed in the same way. {reason}")
    else:
        move(project.store, task, "rejected", reason)


def fault(store: Store, task: Task, kind: str, reason: str, *, retry: str) -> None:
    """Something that is not the worker's fault: go to the state `retry`, or to a person once that is futile."""
    task.faults[kind] = task.faults.get(kind, 0) + 1
    store.log("fault", task.mission, task.id, kind=kind, reason=reason)
    if task.faults[kind] > FAULT_BOUNDS[kind.split()[0]]:
        hold(store, task, "fault", reason, back=retry)
    else:
        move(store, task, retry, reason)


def hold(store: Store, task: Task, kind: str, reason: str, *, back: str, findings: tuple[str, ...] = ()) -> None:
    """`kind` is "decision", "fault" (try again once it is fixed), "checkout" (the user's edits are in the way),
    "merge" (its pull request is ready) or "removed" (it had merged).
    """
    task.hold = {"kind": kind, "back": back, "findings": list(findings)}
    move(store, task, "held", reason)


def release(store: Store, task: Task) -> None:
    task.faults = {}
    move(store, task, task.hold["back"], task.reason if task.hold["back"] == "rejected" else "")


def settle(store: Store, mission_id: str) -> Mission:
    """Draw the consequences of what has merged or failed: for the other tasks, then for the mission."""
    mission = store.get(Mission, mission_id)
    assert mission is not None
    tasks = store.view(Task, mission_id)
    stuck = _stuck(tasks)
    merged = {task.id for task in tasks if task.state == TaskState.MERGED}
    done = {task.id for task in tasks if task.state in DONE}
    tried = done | {task.id for task in tasks if task.state == TaskState.FAILED}  # a pilot counts its failures
    enough = {"": merged, "pilot": tried}
    removed = {task.id for task in tasks if task.removed}
    for task in tasks:
        missing = [need for need in task.needs if need in removed and need not in enough.get(task.stage, done)]
        if missing and task.state in (*STARTABLE, *JUDGING, TaskState.APPROVED):
            task = store.fresh(task)
            _await_return(store, task, missing)
        if task.state == TaskState.BLOCKED and task.id not in stuck:
            task = store.fresh(task)
            move(store, task, "waiting")
        if task.state == TaskState.WAITING and task.id in stuck:
            move(store, store.fresh(task), "blocked", f"It needs {stuck[task.id]}, which will not merge.")
        elif task.state == TaskState.WAITING and enough.get(task.stage, done).issuperset(task.needs):
            move(store, store.fresh(task), task.hold.get("back", "ready"), task.hold.get("reason", ""))
    at_rest = mission.state == MissionState.RUNNING and not store.count(Workspace, mission_id)
    if at_rest and (end := _ending(mission, store.view(Task, mission_id))):
        move_mission(store, mission, *end)
    return mission


def _await_return(store: Store, task: Task, needs: list[str]) -> None:
    """It goes on from where it was, once what a person took off the branch is there again."""
    back = "ready" if task.stage else task.state if task.state in STARTABLE else "submitted"
    place = {"back": back, "reason": task.reason if back == "rejected" else ""}
    move(store, task, "waiting", one_line(f"It needs what is no longer merged: {', '.join(needs)}."))
    task.hold = place
    store.put(task)


def _stuck(tasks: list[Task]) -> dict[str, str]:
    """Each task that can never start, and the task that is the cause."""
    followers = defaultdict(list)
    dropped = {task.id for task in tasks if task.state == TaskState.DROPPED}
    failed = {task.id for task in tasks if task.state == TaskState.FAILED}
    for task in tasks:
        for need in task.needs:
            # A stage takes the branch as it is, without what a person gave up.
            if not (task.stage and need in dropped) and not (task.stage == Stage.PILOT and need in failed):
                followers[need].append(task.id)
    stuck: dict[str, str] = {}
    queue = [(task.id, task.id) for task in tasks if task.state in (TaskState.FAILED, TaskState.DROPPED)]
    for name, cause in queue:
        for follower in followers[name]:
            if follower not in stuck:
                stuck[follower] = cause
                queue.append((follower, cause))
    return stuck


def _ending(mission: Mission, tasks: list[Task]) -> tuple[str, str] | None:
    if mission.amendment:
        return None
    if not mission.has_plan and tasks[0].state == TaskState.REJECTED and not mission.iteration:
        return "blocked", "The change was rejected."
    if not mission.lands and tasks[0].state == TaskState.APPROVED:
        return "stopped", "The change passed, and was not asked to merge."
    if any(task.state not in OVER for task in tasks):
        return None
    if failed := [task.id for task in tasks if task.state == TaskState.FAILED]:
        return "budget_exhausted", one_line(f"Out of repairs: {', '.join(failed)}.")
    if blocked := [task.id for task in tasks if task.state not in DONE]:
        return "blocked", one_line(f"A dropped task is needed by: {', '.join(blocked)}.")
    if any(task.stage == Stage.DELIVERY and task.state == TaskState.DROPPED and task.round for task in tasks):
        return "stopped", f"Its delivery was dropped. The work is on {mission.target}."
    return "complete", ""
