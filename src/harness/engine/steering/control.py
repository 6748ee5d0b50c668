"""Stop a mission, and take it up again."""

from __future__ import annotations

from harness.agents import budgets
from harness.agents.callers import Caller
from harness.config import config_digest
from harness.engine.building import reservations
from harness.engine.scheduling import remaining
from harness.engine.state import handovers, ownership, removals, rounds, states
from harness.model.events import Released
from harness.model.records import Agent, HoldKind, Mission, MissionKind, MissionState, Task, TaskState
from harness.project import Project
from harness.system.errors import BadInput, Refused
from harness.system.locks import is_held, lock


def stop(project: Project, caller: Caller, mission: Mission) -> Mission:
    caller.require("stop a mission", "person", "script", instead="The person types /harness:stop.")
    store = project.store
    with store.transaction():
        mission = store.fresh(mission)
        if not mission.is_open:
            return mission
        states.move_mission(store, mission, MissionState.STOPPED, f"Stopped by {caller.name}.")
    # `harness run` sees the new state, and ends its own children before it keeps their work.
    if not is_driven(project, mission):
        reservations.interrupt(project, mission)
    return mission


def raise_caps(project: Project, caller: Caller, mission: Mission, caps: budgets.Amounts) -> None:
    caller.require_person("change a mission's caps")
    with budgets.updating(project.store, mission.id) as account:
        for name, used in account.used.items():
            if name in caps and caps[name] <= used:
                raise BadInput(
                    f"{mission.id} has already used {budgets.amount(name, used)}.\n"
                    f"Give --{name} the new cap for the whole mission, which is more than that."
                )
        account.raised |= caps
        project.store.log("caps", mission.id, by=caller.name, **caps)


def resume(project: Project, caller: Caller, mission: Mission) -> Mission:
    """Take the mission over from whoever drove it, and try again whatever a fault had held."""
    caller.require("resume a mission", "person", "script", instead="The person types /harness:resume.")
    store = project.store
    if mission.state == MissionState.COMPLETE:
        raise Refused(f"{mission.id} is complete.\nRead what it did: harness status {mission.id}")
    account = budgets.account(store, mission.id)
    if mission.state == MissionState.PAUSED and account.capped and remaining.caps_in_the_way(project, mission.id):
        shortfall, fix = budgets.shortfall(project.config, account), remaining.how_to_resume(project, mission.id)
        raise Refused(f"{mission.id} cannot go on. {shortfall}\nA person raises it with: {fix}")
    if mission.state == MissionState.STOPPED:
        with lock(handovers.driver_lock(project, mission.id, leads=False)):
            pass  # a run that was stopped a moment ago is still ending its children
    removals.notice(project, mission)
    if is_driven(project, mission):
        with store.transaction():
            if (mission := store.fresh(mission)).state == MissionState.PAUSED:
                states.move_mission(store, mission, MissionState.RUNNING)
        retry(project, mission, HoldKind.FAULT, HoldKind.CHECKOUT, HoldKind.MERGE)
        return mission
    if not caller.session or mission.owner != caller.session:
        reservations.interrupt(project, mission)
    with store.transaction():
        mission = store.fresh(mission)
        if mission.state not in (MissionState.RUNNING, MissionState.AWAITING_APPROVAL):
            approved = not (mission.has_plan or mission.iteration) or store.events(mission.id, "", "approval")
            states.move_mission(store, mission, MissionState.RUNNING if approved else MissionState.AWAITING_APPROVAL)
        store.log("resumed", mission.id, by=caller.name)
        retry(project, mission, HoldKind.FAULT, HoldKind.CHECKOUT, HoldKind.MERGE)
        ownership.take(project, mission, caller.session)
        return states.settle(store, mission.id)


def retry(project: Project, mission: Mission, *kinds: HoldKind) -> None:
    """Release the tasks that are held for these kinds of reason, which need a fix rather than a decision."""
    store, config = project.store, config_digest.of_config(project.config)
    with store.transaction():
        held = [task for task in store.all(Task, mission.id, state=TaskState.HELD) if task.held_for(*kinds)]
        for task in held:
            states.record(store, task, Released())
        # The fix may be in the config, and a review that is due names the reviewer of an earlier one.
        at_work = {agent.task for agent in store.all(Agent, mission.id, gone=False) if agent.active}
        for task in store.all(Task, mission.id, state=TaskState.IN_REVIEW):
            may_restart = task.id not in at_work and mission.kind != MissionKind.JUDGEMENT
            if may_restart and rounds.current(store, task).config != config:
                states.move(store, task, TaskState.SUBMITTED, "The config changed before its review.")
        if held:
            states.settle(store, mission.id)


def is_driven(project: Project, mission: Mission) -> bool:
    """Whether harness itself starts its agents: under `harness run`, or in the background of a session."""
    return is_held(handovers.driver_lock(project, mission.id, leads=False))
