"""The agents that a mission has yet to start, and the caps that would let it finish."""

from __future__ import annotations

import math

from harness.agents import budgets
from harness.engine.state import rounds
from harness.model.records import JUDGING, OVER, VERIFICATION, WORKING, Agent, Mission, Task, TaskState
from harness.project import Project
from harness.system.text import count


def agents(project: Project, mission_id: str, tasks: list[Task]) -> int:
    """How many more agents these tasks need, if each meets every reviewer and passes at its next attempt."""
    out = {(each.task, each.gate) for each in project.store.all(Agent, mission_id, gone=False) if each.active}
    return sum(_of_task(project, task, out) for task in tasks if task.state not in OVER)


def _of_task(project: Project, task: Task, out: set[tuple[str, str]]) -> int:
    state = task.progress
    if state == TaskState.APPROVED:
        return 0
    if task.read_only:
        judges = {VERIFICATION}
    elif task.is_stage:
        judges = {"evaluation"} if task.spec.terms and not task.reviews else set()
    else:
        judges = {gate.name for gate in project.config.review_gates}
    if state in JUDGING:
        judges -= {report.gate for report in rounds.latest_reports(project.store, task)}
        return sum((task.id, gate) not in out for gate in judges | set(task.reviews))
    builds = state == TaskState.REJECTED or not task.is_stage
    needs_worker = builds and state not in WORKING and (task.id, "") not in out
    return len(judges) + 1 if needs_worker else len(judges)


def _needed(project: Project, mission_id: str) -> int:
    return agents(project, mission_id, project.store.all(Task, mission_id))


def caps_in_the_way(project: Project, mission_id: str) -> list[str]:
    """Those that it has reached, unless all that is left is gates and merges."""
    reached = budgets.reached(project.config, budgets.account(project.store, mission_id))
    return reached if reached and _needed(project, mission_id) else []


def how_to_resume(project: Project, mission_id: str) -> str:
    account = budgets.account(project.store, mission_id)
    wanted = {name: math.ceil(account.used[name] * 1.5) for name in caps_in_the_way(project, mission_id)}
    if wanted:
        total = account.agents + _needed(project, mission_id)
        wanted |= {"agents": total} if total > budgets.caps(project.config, account)["agents"] else {}
    return f"harness resume {mission_id}" + "".join(f" --{name} {cap}" for name, cap in wanted.items())


def how_to_drive(mission: Mission) -> str:
    """The command that takes a running mission further. `harness run` cannot do a session's own work."""
    if mission.iteration:
        return "harness iterate"
    return f"harness loop --show {mission.id}" if mission.is_loop else f"harness run {mission.id}"


def coming_pause(project: Project, mission_id: str) -> str:
    """Why a mission that is running will not finish by itself, and the cure, or nothing."""
    account = budgets.account(project.store, mission_id)
    if caps_in_the_way(project, mission_id):
        shortfall = budgets.shortfall(project.config, account)
        return f"{mission_id} is about to pause. {shortfall} Raise it with: {how_to_resume(project, mission_id)}"
    total, cap = account.agents + _needed(project, mission_id), budgets.caps(project.config, account)["agents"]
    if total > cap:
        fix = f"harness resume {mission_id} --agents {total}"
        return f"{mission_id} may need {count(total, 'agent')}, and pauses after {cap:.0f}. Raise that with: {fix}"
    return ""
