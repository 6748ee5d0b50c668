"""The person's decisions. Each is recorded with who made it and the hash of what it was about."""

from __future__ import annotations

from harness.agents import refusals
from harness.agents.callers import Caller
from harness.door.branch import Landing
from harness.door.ledger import Action
from harness.engine.building import reservations
from harness.engine.judging import baseline
from harness.engine.state import lookup, removals, rounds, states
from harness.engine.steering import lifecycle
from harness.gates.tests import known_failures
from harness.model.events import Merged, Released
from harness.model.records import Agent, AgentState, HoldKind, Mission, MissionState, Stage, Task, TaskKind, TaskState
from harness.model.severity import Severity
from harness.model.transitions import repairs_left
from harness.project import Project
from harness.system.errors import BadInput, Refused
from harness.system.store import Store


def approve_plan(project: Project, caller: Caller, mission: Mission) -> None:
    with project.store.transaction():
        mission = project.store.fresh(mission)
        if mission.state != MissionState.AWAITING_APPROVAL:
            raise Refused(f"{mission.id} is {mission.state}, so its plan awaits no approval.\nSee: harness status")
        baseline.accept(project.store, mission)
        lifecycle.approve(project.store, mission, caller.name)


def the_one_waiting(store: Store, *, settling: bool) -> Mission | Task:
    """What `approve` with no name means. It never guesses between two.

    `settling` is any answer but yes, which no plan takes and a failed task does.
    """
    found: list[Mission | Task] = []
    for mission in store.all(Mission):
        if (mission.state == MissionState.AWAITING_APPROVAL and not settling) or mission.amendment:
            found.append(mission)
        if mission.is_open or mission.state == MissionState.BUDGET_EXHAUSTED:
            found += store.all(Task, mission.id, state=TaskState.HELD)
            if settling:
                found += store.all(Task, mission.id, state=TaskState.FAILED)
    if not found and not settling and (actions := store.all(Action, state="requested")):
        lines = "".join(f"\n  harness approve {action.id}" for action in actions)
        raise BadInput(f"An outside action is approved only by name:{lines}")
    if not found:
        raise Refused("nothing waits for approval.\nSee: harness status")
    if len(found) > 1:
        names = [f"\n  {item.ref if isinstance(item, Task) else item.id}  {item.title}" for item in found]
        raise BadInput(f"Several things wait for you. Name one:{''.join(names)}")
    return found[0]


def approve_task(project: Project, caller: Caller, task: Task, reason: str) -> None:
    """Answer yes to what the task is held for."""
    store = project.store
    removals.notice(project, lookup.mission_of(store, task))
    with store.transaction():
        seen = task.hold.findings if task.hold else ()
        task = _decide(store, caller, task, "approve", (TaskState.HELD,), findings=list(seen), reason=reason)
        if task.hold and task.hold.findings:
            round = rounds.current(store, task)
            known_failures.accept_held(store, rounds.reports(task, round).values(), task.hold.findings)
            rule_changes = {f.id for r in rounds.reports(task, round).values() for f in r.findings if f.hold == "rules"}
            for finding in task.hold.findings:
                # A rule change's id names its content, so that approval can outlast a repair elsewhere.
                (task.waived if finding in rule_changes else round.cleared)[finding] = f"approved by {caller.name}"
            store.put(round)
        refusals.grant(store, task, caller.name)
        states.record(store, task, Released())
        lifecycle.decided(store, task.mission)


def count_as_merged(project: Project, caller: Caller, task: Task, reason: str) -> None:
    """The person has its work on the branch in a form that cannot be recognised, or wants to go on without it."""
    store = project.store
    with store.transaction():
        task = _decide(store, caller, task, "count_as_merged", (TaskState.HELD,), reason=reason)
        if not task.held_for(HoldKind.REMOVED):
            raise Refused(f"{task.id} has not been through the door as it is.\nSee why: harness status {task.ref}")
        states.record(store, task, Merged(task.removed, f"{caller.name} counts it as merged. {reason}".strip()))
        lifecycle.decided(store, task.mission)


def waive(project: Project, caller: Caller, task: Task, finding_id: str, reason: str) -> None:
    store, finding_id = project.store, finding_id.strip().capitalize()
    with store.transaction():
        task = _decide(store, caller, task, "waive", None, finding=finding_id, reason=reason)
        findings = {found.id: found for report in rounds.latest_reports(store, task) for found in report.findings}
        if finding_id not in findings:
            raise BadInput(f"{task.id} has no finding '{finding_id}'.\nList them with: harness status {task.ref}")
        if findings[finding_id].severity == Severity.P0 and not findings[finding_id].hold:
            raise Refused(f"a P0 cannot be waived.\nGrant a repair instead: harness approve {task.ref} --repairs 1")
        if not (findings[finding_id].blocks or findings[finding_id].holds):
            raise Refused(f"{finding_id} is not in {task.id}'s way.\nSee what is: harness status {task.ref}")
        known_failures.accept_held(store, rounds.latest_reports(store, task), [finding_id])
        task.waived[finding_id] = f"waived by {caller.name}: {reason}"
        store.put(task)
        same_work = rounds.current(store, task).commit == task.commit
        passes = all(report.status != "failed" for report in rounds.latest_reports(store, task))
        # A worker that is on its way to a repair goes ahead, and the waiver holds for what it submits.
        repairing = store.all(Agent, task.mission, task=task.id, gate="", state=AgentState.RESERVED)
        is_stuck = task.state in (TaskState.REJECTED, TaskState.FAILED, TaskState.HELD)
        if is_stuck and same_work and passes and not repairing:
            states.move(store, task, TaskState.SUBMITTED)
            lifecycle.decided(store, task.mission)


def send_back(project: Project, caller: Caller, task: Task, comment: str) -> None:
    """A person's change of mind is not the worker's failure, so it spends no repair."""
    store = project.store
    if task.kind == TaskKind.CHECKPOINT:
        raise Refused(
            f"{task.id} has no work to send back.\nApprove or drop it, or change what follows it: "
            f"harness plan FILE --amend {task.mission}"
        )
    with store.transaction():
        allowed = (TaskState.HELD, TaskState.APPROVED, TaskState.FAILED, TaskState.REJECTED)
        task = _decide(store, caller, task, "send_back", allowed, comment=comment)
        task.granted += max(0, -repairs_left(task, project.config.budgets.repairs))
        task.failure, task.faults = "", {}
        states.move(store, task, TaskState.REJECTED, f"{caller.name} sent it back: {comment}")
        lifecycle.decided(store, task.mission)


def grant(project: Project, caller: Caller, task: Task, repairs: int) -> None:
    store = project.store
    with store.transaction():
        task = _decide(store, caller, task, "grant", None, repairs=repairs)
        task.granted, task.failure = task.granted + repairs, ""
        store.put(task)
        if task.state == TaskState.FAILED:
            states.move(store, task, TaskState.REJECTED, task.reason)
        if task.is_stage and task.held_for(HoldKind.DECISION):
            states.record(store, task, Released())  # to another round of fixes, if that is what it lacked
        lifecycle.decided(store, task.mission)


def drop(project: Project, caller: Caller, task: Task, reason: str) -> None:
    store = project.store
    removals.notice(project, lookup.mission_of(store, task))  # or this could complete the mission
    reservations.interrupt(project, lookup.mission_of(store, task), task.id)
    with store.transaction():
        task = _decide(store, caller, store.fresh(task), "drop", None, reason=reason)
        states.move(store, task, TaskState.DROPPED, f"{caller.name} dropped it. {reason}".strip())
        # No is an answer to a human gate, so it leaves nothing blocked behind it.
        for gated in store.all(Task, task.mission, state=TaskState.WAITING) if task.stage == Stage.ASK else []:
            if task.id in gated.needs and not gated.is_stage:
                states.move(store, gated, TaskState.DROPPED, f"{caller.name} said no at {task.id}.")
        lifecycle.decided(store, task.mission)


def _decide(
    store: Store, caller: Caller, seen: Task, decision: str, allowed: tuple[TaskState, ...] | None, **facts: object
) -> Task:
    task = store.fresh(seen)
    if task.is_done or (allowed and task.state not in allowed):
        hint = f"harness status {task.ref}"
        if task.state == TaskState.FAILED:
            hint = f"harness approve {task.ref} --repairs 1"
        raise Refused(f"{task.id} is {task.state}, so there is nothing to {decision.replace('_', ' ')}.\nTry: {hint}")
    if any(task.id in landing.merges for landing in store.all(Landing, task.mission)):
        raise Refused(f"{task.id} has passed the door, and is merging.\nLet that finish: harness step {task.mission}")
    if decision in ("approve", "waive"):
        require_commit(task, seen.commit)
    store.log("approval", task.mission, task.id, decision=decision, by=caller.name, hash=task.commit, **facts)
    return task


def require_commit(task: Task, seen: str) -> None:
    """A yes counts only for the work that the person saw."""
    if not task.commit.startswith(seen):
        raise Refused(
            f"{task.id} now holds {task.commit[:8] or 'no work'}, and you answered for {seen[:8]}.\n"
            f"Read it again: harness status {task.ref}"
        )
