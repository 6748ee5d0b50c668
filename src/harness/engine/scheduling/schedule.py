"""What can happen now: gather the situation for `model/agenda.py`, and say who plays each role."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.agents import budgets, limits
from harness.engine.scheduling import slash_commands, waiting
from harness.engine.state import handovers
from harness.model import decisions
from harness.model.agenda import Job, Situation, due
from harness.model.decisions import Decision
from harness.model.records import OVER, STARTABLE, VERIFICATION, Agent, Limits, Mission, MissionState, Task, TaskState
from harness.model.role import Role
from harness.project import Project
from harness.system.locks import is_held
from harness.system.record import Json
from harness.system.text import one_line
from harness.workspaces.worktrees import Workspace, is_being_checked


class Start(NamedTuple):
    task: Task
    role: Role
    gate: str = ""

    @property
    def prompt(self) -> str:
        if self.gate:
            return f"Review {self.task.ref} for {self.gate}. Run: harness brief {self.task.ref}"
        return f"{'Research' if self.task.read_only else 'Build'} {self.task.ref}. Run: harness claim {self.task.ref}"


class Agenda(NamedTuple):
    starts: list[Start]
    jobs: list[Job]  # due, and nobody is running them
    busy: list[Job]  # being run
    agents: list[Agent]  # not known to be gone
    asks: list[Decision]
    own: tuple[Task, ...] = ()  # what the session has to work on itself
    stepped: bool = False  # a driver in the background runs the jobs for the session that leads


def job_lock(project: Project, job: Job) -> Path:
    return project.repo.lock_file(job.mission, job.kind, job.task)


def agent_lock(project: Project, agent: Agent) -> Path:
    return project.repo.lock_file(agent.mission, "agent", agent.id)


def orphaned(project: Project, agent: Agent) -> bool:
    """Whether the harness process that started it has died."""
    return agent.runs == "child" and not is_held(agent_lock(project, agent))


def agenda(project: Project, mission: Mission, only: str = "") -> Agenda:
    """With `only`, the agenda as if the mission had just that task: whether it may start, not whether it is next."""
    store = project.store
    if not mission.is_running:
        held = store.all(Task, mission.id, state=TaskState.HELD) if mission.is_open else []
        return Agenda([], [], [], [], waiting.on_agenda(project, mission, held))
    tasks = store.all(Task, mission.id, id=only) if only else store.view(Task, mission.id)
    agents, account = store.all(Agent, mission.id, gone=False), budgets.account(store, mission.id)
    caps = budgets.caps(project.config, account)
    startable = tuple(task for task in tasks if task.state in STARTABLE)
    now = Situation(
        mission,
        tasks,
        agents,
        workers=int(caps["workers"]),
        agents_left=int(caps["agents"]) - account.agents,
        capped=bool(budgets.reached(project.config, account)),
        backing_off=account.not_before > time.time(),
        untidy=len(finished_workspaces(project, mission, tasks, agents)),
        orphans=any(orphaned(project, agent) for agent in agents),
        locks=lock_holders(project) if any(task.spec.lock for task in startable) else {},
        minds_backlog=not only,
    )
    openings, jobs = due(now)
    starts = [Start(task, role_of(project, task, gate), gate) for task, gate in openings]
    if mission.limits:
        starts = [_limited(start, mission.limits) for start in starts]
    busy = [job for job in jobs if is_held(job_lock(project, job))]
    idle = [job for job in jobs if job not in busy]
    asks = waiting.on_agenda(project, mission, [task for task in tasks if task.state == TaskState.HELD])
    own = startable if mission.is_loop else ()
    return Agenda(starts, idle, busy, agents, asks, own, handovers.is_stepped(project, mission.id))


def role_of(project: Project, task: Task, gate: str) -> Role:
    return task.reviews[gate] if gate else project.config.role(task.role)


def _limited(start: Start, given: Limits) -> Start:
    """Mark an agent that needs its own process to be held to a loop's limits. Read-only reviewers never do."""
    apart = start.gate in ("", VERIFICATION) and limits.need_a_process(given, writes=not start.task.read_only)
    return start._replace(role=replace(start.role, limited=apart))


def actions(plan: Agenda, *, in_session: bool) -> list[Json]:
    """The agenda as `next` prints it. A lead can start only Claude Code's agents, so its `step` starts programs."""
    offered = [start for start in plan.starts if not (in_session and start.role.runs_apart)]
    found: list[Json] = [
        {"do": "agent", "agent": start.role.agent, "task": start.task.id, "prompt": start.prompt} for start in offered
    ]
    steps = bool(plan.jobs) or len(offered) < len(plan.starts)
    if steps and not plan.stepped:
        found.append({"do": "step"})
    found += [
        {"do": "work", "task": task.id, "command": f"harness loop --show {task.mission}"}
        for task in plan.own
        if not task.spec.every  # that one waits for its next tick
    ]
    if not found and (steps or plan.own or plan.busy or any(agent.active for agent in plan.agents)):
        found.append({"do": "wait"})
    return found + [_asking(ask, in_session) for ask in decisions.joined(plan.asks)]


def _asking(ask: Decision, in_session: bool) -> Json:
    """A question as `next` prints it. In a session the answers are slash commands, which only a person can type."""
    (_, command), *others = (
        (label, slash_commands.forms(line) if in_session else line) for label, line in ask.choices.items()
    )
    action: Json = {
        "do": "ask",
        "question": one_line(ask.question, 400) if ask.task else ask.question,
        "command": command,
        "task": ask.task,
    }
    action |= {"results": ask.results} if ask.results else {}
    return action | ({"others": dict(others)} if others else {})


def describe(action: Json) -> str:
    if action["do"] == "agent":
        return f"Start the agent {action['agent']} with the prompt: {action['prompt']}"
    if action["do"] == "work":
        return f"Go on with the work yourself, as this says: {action['command']}"
    if action["do"] == "ask":
        answers = ", or: ".join([action["command"], *action.get("others", {}).values()])
        listed = "".join(f"\n  - {line}" for line in action.get("results", []))
        return f"Ask the person: {action['question']} They answer with: {answers}{listed}"
    return "Run in the background: harness step" if action["do"] == "step" else "Wait: work is under way."


def finished_workspaces(project: Project, mission: Mission, tasks: list[Task], agents: list[Agent]) -> list[Workspace]:
    """A worker may still be writing its last message after it submits, so its folder stays until it is gone."""
    over = {task.id for task in tasks if task.state in OVER}
    in_use = {agent.id for agent in agents if agent.task not in over or agent.runs == "child"}
    in_use |= {task.id for task in tasks if mission.iteration and task.id not in over}
    finished = [workspace for workspace in project.store.all(Workspace, mission.id) if workspace.id not in in_use]
    if mission.is_running and len(over) == len(tasks):
        return finished  # nothing else is left to do, so the tidy job can wait for a check that still runs in one
    return [workspace for workspace in finished if not is_being_checked(project.repo, workspace)]


def lock_holders(project: Project) -> dict[str, str]:
    """A task keeps its `lock` from its first start until it is over, so that the next one builds on its work."""
    holders: dict[str, str] = {}
    for mission in project.store.all(Mission, state=MissionState.RUNNING):
        reserved = {agent.task for agent in project.store.all(Agent, mission.id, gone=False) if agent.active}
        for task in project.store.view(Task, mission.id):
            begun = task.id in reserved or task.state not in (TaskState.WAITING, TaskState.READY, *OVER)
            if begun and task.spec.lock:
                holders.setdefault(task.spec.lock, task.ref)
    return holders
