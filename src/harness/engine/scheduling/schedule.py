"""The one engine: what can happen now, computed from stored state alone."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.agents import budgets, limits
from harness.engine.scheduling import answers, remaining, slash_commands
from harness.engine.state import handovers
from harness.model.causes import Cause
from harness.model.records import (
    JUDGING,
    OPEN,
    OVER,
    STARTABLE,
    VERIFICATION,
    WORKING,
    Agent,
    Limits,
    Mission,
    MissionKind,
    MissionState,
    Task,
    TaskState,
)
from harness.model.role import Role
from harness.project import Project
from harness.system.locks import is_held
from harness.system.record import Json
from harness.system.text import one_line
from harness.workspaces.worktrees import Workspace, is_being_checked

MAX_REVIEWERS_PER_WORKER = 3
# Quick workers wait for the checks and the tidying. Each workspace that piles up takes disk, and slows git down.
MIN_BACKLOG = 8


class Start(NamedTuple):
    task: Task
    role: Role
    gate: str = ""

    @property
    def prompt(self) -> str:
        if self.gate:
            return f"Review {self.task.ref} for {self.gate}. Run: harness brief {self.task.ref}"
        return f"{'Research' if self.task.read_only else 'Build'} {self.task.ref}. Run: harness claim {self.task.ref}"


class Job(NamedTuple):
    """Work that needs no judgement. A free lock with no result means that it is still due."""

    kind: str  # check, door or tidy; push or watch for a pull request; backoff, or pause at a cap
    mission: str
    task: str = ""

    def lock_file(self, project: Project) -> Path:
        return project.repo.lock_file(self.mission, self.kind, self.task)


class Ask(NamedTuple):
    question: str
    answers: dict[str, str]  # what it does -> the command; the likeliest first
    task: str = ""
    results: tuple[str, ...] = ()  # the first of those that a human gate rests on


class Agenda(NamedTuple):
    starts: list[Start]
    jobs: list[Job]  # due, and nobody is running them
    busy: list[Job]  # being run
    agents: list[Agent]  # not known to be gone
    asks: list[Ask]
    own: tuple[Task, ...] = ()  # what the session has to work on itself
    stepped: bool = False  # a driver in the background runs the jobs for the session that leads


def agent_lock(project: Project, agent: Agent) -> Path:
    return project.repo.lock_file(agent.mission, "agent", agent.id)


def orphaned(project: Project, agent: Agent) -> bool:
    """Whether the harness process that started it has died."""
    return agent.runs == "child" and not is_held(agent_lock(project, agent))


def agenda(project: Project, mission: Mission, only: str = "") -> Agenda:
    """With `only`, the agenda as if the mission had just that task: whether it may start, not whether it is next."""
    if mission.state != MissionState.RUNNING:
        return Agenda([], [], [], [], _questions_at_rest(project, mission))
    tasks = project.store.all(Task, mission.id, id=only) if only else project.store.view(Task, mission.id)
    agents = project.store.all(Agent, mission.id, gone=False)
    frozen = set(mission.frozen)
    movable = [task for task in tasks if task.id not in frozen]
    due = [Job("check", mission.id, task.id) for task in movable if _awaits_check(task)]
    approved = [task for task in movable if task.state == TaskState.APPROVED and mission.lands]
    due += [Job(task.next_job, mission.id, task.id) for task in approved if task.next_job != "door"]
    if any(task.next_job == "door" for task in approved):
        due.insert(0, Job("door", mission.id))
    finished = finished_workspaces(project, mission, tasks, agents)
    if finished or any(orphaned(project, agent) for agent in agents):
        due.append(Job("tidy", mission.id))
    account = budgets.account(project.store, mission.id)
    caps = budgets.caps(project.config, account)
    workers = int(caps["workers"])
    starts = _reviews(movable, agents, workers)
    backlog = max(len(finished), sum(job.kind == "check" for job in due))
    if only or backlog <= max(MIN_BACKLOG, 2 * workers):
        starts += _workers(project, mission, movable, agents, workers)
    if starts and budgets.reached(project.config, account):
        # What is under way finishes first, and may be all that the mission needs.
        under_way = due or any(agent.active for agent in agents)
        starts, due = [], due if under_way else [Job("pause", mission.id)]
    elif starts and account.not_before > time.time():
        starts, due = [], [*due, Job("backoff", mission.id)]
    starts = starts[: int(caps["agents"]) - account.agents]
    busy = [job for job in due if is_held(job.lock_file(project))]
    asks = _decisions(project, mission, [task for task in tasks if task.state == TaskState.HELD])
    starts = [_limited(start, mission.limits) for start in starts] if mission.limits else starts
    own = tuple(task for task in tasks if task.state in STARTABLE) if mission.kind == MissionKind.LOOP else ()
    idle = [job for job in due if job not in busy]
    return Agenda(starts, idle, busy, agents, asks, own, handovers.is_stepped(project, mission.id))


def _limited(start: Start, given: Limits) -> Start:
    """Other reviewers can do less than any limit allows."""
    apart = start.gate in ("", VERIFICATION) and limits.need_a_process(given, writes=not start.task.read_only)
    return start._replace(role=replace(start.role, limited=apart))


def _awaits_check(task: Task) -> bool:
    return (task.state in JUDGING and not task.reviews) or (bool(task.stage) and task.state == TaskState.READY)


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
    return found + [_asking(ask, in_session) for ask in joined(plan.asks)]


def _asking(ask: Ask, in_session: bool) -> Json:
    """In Claude Code only what the person types as a slash command counts as theirs."""
    (_, command), *others = (
        (label, slash_commands.forms(line) if in_session else line) for label, line in ask.answers.items()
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
    if mission.state == MissionState.RUNNING and len(over) == len(tasks):
        return finished  # nothing else is left to do, so the tidy job can wait for a check that still runs in one
    return [workspace for workspace in finished if not is_being_checked(project.repo, workspace)]


def task_question(project: Project, task: Task) -> Ask:
    results = tuple(task.hold.get("results", []))
    return Ask(f"{task.id} is held. {task.reason}", answers.to_held(project, task), task.id, results)


def joined(asks: list[Ask]) -> list[Ask]:
    """Tasks that are held for one reason, and that one command frees, make one question."""
    groups: dict[tuple[str, str], list[Ask]] = {}
    for ask in asks:
        reason = ask.question.removeprefix(f"{ask.task} is held.")
        groups.setdefault((reason, next(iter(ask.answers.values()))), []).append(ask)
    found = []
    for (reason, _), (first, *rest) in groups.items():
        names = one_line(", ".join(ask.task for ask in (first, *rest)), 120)
        together = Ask(f"{len(rest) + 1} tasks are held ({names}).{reason}", dict([*first.answers.items()][:1]))
        found.append(together._replace(task=first.task) if rest else first)
    return found


def _decisions(project: Project, mission: Mission, held: list[Task]) -> list[Ask]:
    return [task_question(project, task) for task in held] + [mission_question(mission)] * bool(mission.amendment)


def _questions_at_rest(project: Project, mission: Mission) -> list[Ask]:
    if mission.state != MissionState.PAUSED:
        return [mission_question(mission)] if mission.state in OPEN else []

    asks = _decisions(project, mission, project.store.all(Task, mission.id, state=TaskState.HELD))
    if budgets.account(project.store, mission.id).wakes and handovers.is_driven(project, mission.id):
        return asks  # it goes on by itself
    command = remaining.how_to_resume(project, mission.id)
    return [Ask(f"{mission.id} is paused. {mission.reason}", {"Answer": command}), *asks]


def mission_question(mission: Mission) -> Ask:
    what = "An amendment to" if mission.amendment else "The plan of"
    return Ask(f"{what} {mission.id} needs approval.", {"Answer": f"harness approve {mission.id}"})


def _reviews(tasks: list[Task], agents: list[Agent], workers: int) -> list[Start]:
    taken = {(agent.task, agent.gate) for agent in agents if agent.active and agent.gate}
    wanted = [
        Start(task, role, gate)
        for task in sorted((task for task in tasks if task.state == TaskState.IN_REVIEW), key=lambda task: -task.rank)
        for gate, role in task.reviews.items()
        if (task.id, gate) not in taken
    ]
    return wanted[: max(0, MAX_REVIEWERS_PER_WORKER * workers - len(taken))]


def _workers(project: Project, mission: Mission, tasks: list[Task], agents: list[Agent], workers: int) -> list[Start]:
    taken = {agent.task for agent in agents if agent.active and not agent.gate}
    room = workers - len(taken) if mission.kind == MissionKind.PLAN else 0
    waiting = [task for task in tasks if task.state in STARTABLE and task.id not in taken and not _awaits_check(task)]
    holders = lock_holders(project) if any(task.spec.lock for task in waiting) else {}
    # Repairs of one conflict that run side by side all conflict again, but for the first to merge.
    under_way = (*WORKING, *JUDGING, "approved")
    resolving = any(Cause.CONFLICT in task.faults and (task.id in taken or task.state in under_way) for task in tasks)
    starts: list[Start] = []
    # The critical path first, then repairs, then the plan's order.
    for task in sorted(waiting, key=lambda task: (-task.rank, -task.attempts)):
        if len(starts) >= room:
            break
        if resolving and task.faults.get(Cause.CONFLICT, 0) > 1:
            continue
        if not task.spec.lock or holders.setdefault(task.spec.lock, task.ref) == task.ref:
            starts.append(Start(task, project.config.role(task.role)))
            resolving = resolving or Cause.CONFLICT in task.faults
    return starts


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
