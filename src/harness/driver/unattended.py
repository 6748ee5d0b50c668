"""Drive a mission to its end with nobody present."""

from __future__ import annotations

from collections.abc import Callable

from harness.agents import budgets
from harness.driver import claude
from harness.driver.drive import POLL_SECONDS, Driver
from harness.engine.building import api_failures
from harness.engine.scheduling import schedule
from harness.engine.state import handovers, ownership
from harness.engine.steering import control
from harness.model.records import RESEARCHER, STARTABLE, VERIFIER, Agent, HoldKind, Mission, Stage, Task, TaskState
from harness.project import Project
from harness.system import process
from harness.system.errors import Refused
from harness.system.locks import lock
from harness.system.store import Event


def run(project: Project, mission: Mission, watch: Callable[[Event], None]) -> Mission:
    if not mission.is_running and not budgets.account(project.store, mission.id).wakes:
        return mission
    if mission.is_loop:
        raise Refused(f"{mission.id} is work that a session does itself.\nSee: harness loop --show {mission.id}")
    if needs_claude(project, mission):
        claude.program()
    if commits(project, mission):
        project.repo.require_identity()
    with lock(handovers.driver_lock(project, mission.id, leads=False), wait=False) as alone:
        if not alone:
            raise Refused(f"another `harness run` is driving {mission.id}.\nWatch it with: harness status {mission.id}")
        for agent in project.store.all(Agent, mission.id, gone=False):
            if agent.active and agent.runs != "child":
                holder = "a Claude Code session" if agent.runs == "host" else "someone who claimed it by hand"
                raise Refused(f"{agent.task} is held by {holder}.\nTake it over with: harness resume {mission.id}")
        ownership.take(project, mission, "")
        control.retry(project, mission, HoldKind.FAULT, HoldKind.CHECKOUT, HoldKind.MERGE)
        driver = Driver(project, mission, lambda _: True, watch)
        try:
            while api_failures.outwait(project, mission):
                mission = driver.drive()
                while _awaits_another_run(project, mission):
                    process.pause(POLL_SECONDS)
                # A person may resume or approve just as the driver finds nothing to do.
                left = schedule.agenda(project, mission := project.store.fresh(mission))
                if mission.is_running and not (left.starts or left.jobs):
                    break
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"The work is kept. Go on with: harness run {mission.id}") from None
        return project.store.fresh(mission)


def _awaits_another_run(project: Project, mission: Mission) -> bool:
    """Whether it can only wait for a `lock`, which a task is at work under in a mission that is being driven."""
    store, mission = project.store, project.store.fresh(mission)
    left, holders = schedule.agenda(project, mission), schedule.lock_holders(project)
    if not mission.is_running or left.starts or left.jobs:
        return False
    for task in store.view(Task, mission.id):
        if task.state in STARTABLE and task.spec.lock in holders:
            other, _, name = holders[task.spec.lock].partition("/")
            is_held_up = store.require(Task, name, other).state == TaskState.HELD
            if other != mission.id and not is_held_up and handovers.has_driver(project, other):
                return True
    return False


def needs_claude(project: Project, mission: Mission) -> bool:
    """Whether a model plays any of its roles, rather than a program."""
    return not all(project.config.role(name).command for name in _roles(project, mission))


def commits(project: Project, mission: Mission) -> bool:
    return mission.lands and bool(_roles(project, mission) - {RESEARCHER, VERIFIER})


def _roles(project: Project, mission: Mission) -> set[str]:
    roles = {task.role for task in project.store.all(Task, mission.id, stage=Stage.NONE)} if mission.is_plan else set()
    if roles != {RESEARCHER}:
        roles |= {gate.agent for gate in project.config.review_gates}
    if RESEARCHER in roles:
        roles.add(VERIFIER)
    return roles
