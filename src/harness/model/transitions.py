"""How tasks and missions change state. Each function returns new records, and leaves those that it is given alone."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace

from harness.model import events
from harness.model.causes import Cause
from harness.model.records import (
    HANDED_IN,
    MISSION_STALLED,
    OVER,
    STARTABLE,
    TASK_STALLED,
    Hold,
    HoldKind,
    Mission,
    MissionState,
    Stage,
    Task,
)
from harness.model.records import TaskState as State
from harness.system.text import count, digest, one_line

_SENT_BACK = (State.REJECTED, State.FAILED, State.HELD, State.DROPPED)
TRANSITIONS: dict[State, tuple[State, ...]] = {
    State.WAITING: (State.READY, State.BLOCKED, State.DROPPED, State.SUBMITTED, State.REJECTED),
    State.READY: (State.CLAIMED, State.REJECTED, State.HELD, State.DROPPED, State.SUBMITTED),
    State.CLAIMED: (State.IN_PROGRESS, State.READY, *_SENT_BACK),
    State.IN_PROGRESS: (State.SUBMITTED, State.READY, *_SENT_BACK),
    State.SUBMITTED: (State.CHECKING, *_SENT_BACK),
    State.CHECKING: (State.SUBMITTED, State.IN_REVIEW, State.APPROVED, *_SENT_BACK),
    State.IN_REVIEW: (State.SUBMITTED, State.CHECKING, *_SENT_BACK),
    State.APPROVED: (State.MERGED, State.SUBMITTED, *_SENT_BACK),
    State.REJECTED: (State.CLAIMED, State.SUBMITTED, State.HELD, State.DROPPED),
    State.HELD: (State.READY, *HANDED_IN, State.MERGED, *_SENT_BACK),
    State.FAILED: (State.REJECTED, State.SUBMITTED, State.DROPPED),
    State.BLOCKED: (State.DROPPED,),
    State.MERGED: (State.HELD,),
    State.DROPPED: (),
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
Steps = list[Task]  # one task as it is in each state that it passes through


def enter(task: Task, state: State, reason: str = "", hold: Hold | None = None) -> Task:
    # An amendment, or a failed evaluation, sends anything that has not merged back to wait for its needs.
    waits = state == State.WAITING and task.state != State.MERGED
    if state != task.state and state not in TRANSITIONS[task.state] and not waits:
        raise AssertionError(f"{task.ref} cannot go from {task.state} to {state}")
    if state == State.HELD:
        return replace(task, state=state, reason=reason, hold=hold or task.hold)
    return replace(
        task, state=state, reason=reason, hold=hold, reviews=task.reviews if state == State.IN_REVIEW else {}
    )


def _through(task: Task, *states: State, reason: str = "") -> Steps:
    """The reason goes with the last state."""
    steps = []
    for state in states[:-1]:
        steps.append(task := enter(task, state))
    return [*steps, enter(task, states[-1], reason)]


def after(task: Task, event: events.Event) -> Steps:
    judging = [] if task.state == State.CHECKING else [State.SUBMITTED, State.CHECKING]
    match event:
        case events.Started():
            return _through(task, State.CLAIMED, State.IN_PROGRESS)
        case events.Submitted(commit):
            return [enter(replace(task, round=task.round + 1, commit=commit), State.SUBMITTED)]
        case events.Passed():
            return [enter(task, State.APPROVED)]
        case events.Merged(commit, reason):
            return [enter(replace(task, merged=commit, removed=""), State.MERGED, reason)]
        case events.Finished(reason):
            return _through(task, *judging, State.APPROVED, State.MERGED, reason=reason)
        case events.SentBack(reason):
            return [enter(task, State.REJECTED, reason)]
        case events.Deferred(reason):
            return [enter(task, State.WAITING, reason)]
        case events.RoundEnded(state, reason):
            ends = [State.WAITING, state] if state == State.READY else [state]
            return _through(task, *judging, *ends, reason=reason)
        case events.Faulted():
            return [_faulted(task, event)]
        case events.Held(kind, reason, back, findings, results):
            return [enter(task, State.HELD, reason, Hold(kind=kind, back=back, findings=findings, results=results))]
        case events.Released():
            assert task.hold is not None
            reason = task.reason if task.hold.back == State.REJECTED else ""
            return [enter(replace(task, faults={}), task.hold.back, reason)]


def _faulted(task: Task, fault: events.Faulted) -> Task:
    times = task.faults.get(fault.kind, 0) + 1
    task = replace(task, faults=task.faults | {fault.kind: times})
    if times > FAULT_BOUNDS[fault.kind.split()[0]]:
        return enter(task, State.HELD, fault.reason, Hold(kind=HoldKind.FAULT, back=fault.retry))
    return enter(task, fault.retry, fault.reason)


def repairs_left(task: Task, budget: int) -> int:
    """Negative once the last attempt has failed."""
    return (budget if task.repairs is None else min(budget, task.repairs)) + task.granted - task.spent


def rejected(task: Task, reason: str, failure: str, budget: int, gates: dict[str, int | None]) -> Task:
    """The worker's own failure spends a repair, or ends the task. `gates` failed it, and may have budgets too."""
    spent = task.spent_by_gate | {gate: task.spent_by_gate.get(gate, 0) + 1 for gate in gates}
    exhausted = [gate for gate, own in gates.items() if own is not None and spent[gate] > own + task.granted]
    repeated = bool(failure) and failure == task.failure
    task = replace(task, spent=task.spent + 1, spent_by_gate=spent, failure=failure)
    if repairs_left(task, budget) < 0:
        return enter(task, State.FAILED, f"No repair is left after {count(task.spent, 'failed attempt')}. {reason}")
    if exhausted:
        return enter(task, State.FAILED, f"The gate {exhausted[0]} has no repair left. {reason}")
    if repeated:
        return enter(task, State.FAILED, f"{TASK_STALLED}. {reason}")
    return enter(task, State.REJECTED, reason)


def consequences(tasks: list[Task]) -> list[tuple[Task, Task]]:
    """What follows for a mission's tasks from what has merged or failed: each move, as the task before and after."""
    stuck = _stuck(tasks)
    merged = {task.id for task in tasks if task.state == State.MERGED}
    done = {task.id for task in tasks if task.is_done}
    tried = done | {task.id for task in tasks if task.state == State.FAILED}  # a first slice counts its failures
    removed = {task.id for task in tasks if task.removed}
    enough_for = {Stage.NONE: merged, Stage.FIRST_SLICE: tried}
    moves = []
    for task in tasks:
        enough = enough_for.get(task.stage, done)
        missing = [need for need in task.needs if need in removed and need not in enough]
        if missing and task.state in (*STARTABLE, *HANDED_IN):
            moves.append((task, task := _awaiting_return(task, missing)))
        if task.state == State.BLOCKED and task.id not in stuck:
            moves.append((task, task := enter(task, State.WAITING)))
        if task.state == State.WAITING and task.id in stuck:
            moves.append((task, enter(task, State.BLOCKED, f"It needs {stuck[task.id]}, which will not merge.")))
        elif task.state == State.WAITING and enough.issuperset(task.needs):
            place = task.hold or Hold(back=State.READY)
            moves.append((task, enter(task, place.back, place.reason)))
    return moves


def _awaiting_return(task: Task, needs: list[str]) -> Task:
    """It goes on from where it was, once what a person took off the branch is there again."""
    back = task.state if task.state in STARTABLE else State.SUBMITTED
    if task.is_stage:
        back = State.READY
    place = Hold(back=back, reason=task.reason if back == State.REJECTED else "")
    return enter(task, State.WAITING, one_line(f"It needs what is no longer merged: {', '.join(needs)}."), place)


def _stuck(tasks: list[Task]) -> dict[str, str]:
    """Each task that can never start, and the task that is the cause."""
    followers = defaultdict(list)
    dropped = {task.id for task in tasks if task.state == State.DROPPED}
    failed = {task.id for task in tasks if task.state == State.FAILED}
    for task in tasks:
        for need in task.needs:
            # A stage takes the branch as it is, without what a person gave up.
            if not (task.is_stage and need in dropped) and not (task.stage == Stage.FIRST_SLICE and need in failed):
                followers[need].append(task.id)
    stuck: dict[str, str] = {}
    queue = [(task.id, task.id) for task in tasks if task.state in (State.FAILED, State.DROPPED)]
    for name, cause in queue:
        for follower in followers[name]:
            if follower not in stuck:
                stuck[follower] = cause
                queue.append((follower, cause))
    return stuck


def ending(mission: Mission, tasks: list[Task]) -> tuple[MissionState, str] | None:
    """The state that a running mission ends in, and why. None while it goes on."""
    if mission.amendment:
        return None
    if not mission.has_plan and tasks[0].state == State.REJECTED and not mission.iteration:
        return MissionState.BLOCKED, "The change was rejected."
    if not mission.lands and tasks[0].state == State.APPROVED:
        return MissionState.STOPPED, "The change passed, and was not asked to merge."
    if any(task.state not in OVER for task in tasks):
        return None
    if failed := [task for task in tasks if task.state == State.FAILED]:
        return MissionState.BUDGET_EXHAUSTED, _why_failed(mission, failed)
    if blocked := [task.id for task in tasks if not task.is_done]:
        return MissionState.BLOCKED, one_line(f"A dropped task is needed by: {', '.join(blocked)}.")
    if any(task.stage == Stage.DELIVERY and task.state == State.DROPPED and task.round for task in tasks):
        return MissionState.STOPPED, f"Its delivery was dropped. The work is on {mission.target}."
    return MissionState.COMPLETE, ""


def _why_failed(mission: Mission, failed: list[Task]) -> str:
    sentences = []
    if spent := [task.id for task in failed if not task.has_stalled]:
        sentences.append("Its budget is spent." if mission.is_loop else f"Out of repairs: {', '.join(spent)}.")
    if stalled := [task.id for task in failed if task.has_stalled]:
        sentences.append(f"{MISSION_STALLED} {', '.join(stalled)} in two rounds.")
    return one_line(" ".join(sentences))


def signature(failures: list[str]) -> str:
    """The same for two rounds that failed in the same way, whatever times and addresses they printed."""
    noise = r"\d+(\.\d+)? ?m?s\b|0x[0-9a-f]+|\d\d:\d\d:\d\d|duration_ms\W+[\d.]+"
    return digest(*sorted(re.sub(noise, "", failure) for failure in failures))
