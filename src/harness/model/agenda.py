"""What is due in a running mission: the agents to start, and the jobs to run."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from harness.model.causes import Cause
from harness.model.records import JUDGING, STARTABLE, UNDER_WAY, Agent, LandingJob, Mission, Task, TaskState

MAX_REVIEWERS_PER_WORKER = 3
# Quick workers wait for the checks and the tidying. Each workspace that piles up takes disk, and slows git down.
MIN_BACKLOG = 8


class Job(NamedTuple):
    """Work that needs no judgement. A free lock with no result means that it is still due."""

    kind: Literal["check", "tidy", "backoff", "pause"] | LandingJob
    mission: str
    task: str = ""


Opening = tuple[Task, str]  # a task, and the gate that needs a reviewer, or "" if it needs a worker


@dataclass(frozen=True)
class Situation:
    mission: Mission
    tasks: list[Task]
    agents: list[Agent]  # not known to be gone
    workers: int  # how many may work at once
    agents_left: int  # before the cap on agents
    capped: bool = False
    backing_off: bool = False  # after an API failure
    untidy: int = 0  # workspaces that can be removed
    orphans: bool = False  # the process that started an agent has died
    locks: dict[str, str] = field(default_factory=dict)  # each `lock` that is held, in any mission, and by which task
    minds_backlog: bool = True


def due(now: Situation) -> tuple[list[Opening], list[Job]]:
    mission = now.mission
    frozen = set(mission.frozen)
    tasks = [task for task in now.tasks if task.id not in frozen]
    jobs = [Job("check", mission.id, task.id) for task in tasks if _awaits_check(task)]
    behind = now.minds_backlog and max(now.untidy, len(jobs)) > max(MIN_BACKLOG, 2 * now.workers)
    approved = [task for task in tasks if task.state == TaskState.APPROVED and mission.lands]
    jobs += [Job(task.next_job, mission.id, task.id) for task in approved if task.next_job != "door"]
    if any(task.next_job == "door" for task in approved):
        jobs.insert(0, Job("door", mission.id))
    if now.untidy or now.orphans:
        jobs.append(Job("tidy", mission.id))
    openings = _for_reviewers(now, tasks)
    if mission.is_plan and not behind:
        openings += _for_workers(now, tasks)
    if openings and now.capped:
        # What is under way finishes first, and may be all that the mission needs.
        under_way = jobs or any(agent.active for agent in now.agents)
        return [], jobs if under_way else [Job("pause", mission.id)]
    if openings and now.backing_off:
        return [], [*jobs, Job("backoff", mission.id)]
    return openings[: now.agents_left], jobs


def _awaits_check(task: Task) -> bool:
    return (task.state in JUDGING and not task.reviews) or (task.is_stage and task.state == TaskState.READY)


def _for_reviewers(now: Situation, tasks: list[Task]) -> list[Opening]:
    taken = {(agent.task, agent.gate) for agent in now.agents if agent.active and agent.gate}
    in_review = sorted((task for task in tasks if task.state == TaskState.IN_REVIEW), key=lambda task: -task.rank)
    wanted = [(task, gate) for task in in_review for gate in task.reviews if (task.id, gate) not in taken]
    return wanted[: max(0, MAX_REVIEWERS_PER_WORKER * now.workers - len(taken))]


def _for_workers(now: Situation, tasks: list[Task]) -> list[Opening]:
    taken = {agent.task for agent in now.agents if agent.active and not agent.gate}
    waiting = [task for task in tasks if task.state in STARTABLE and task.id not in taken and not _awaits_check(task)]
    holders = dict(now.locks)
    # Repairs of one conflict that run side by side all conflict again, but for the first to merge.
    resolving = any(Cause.CONFLICT in task.faults and (task.id in taken or task.state in UNDER_WAY) for task in tasks)
    openings: list[Opening] = []
    # The critical path first, then repairs, then the plan's order.
    for task in sorted(waiting, key=lambda task: (-task.rank, -task.attempts)):
        if len(openings) >= now.workers - len(taken):
            break
        if resolving and task.faults.get(Cause.CONFLICT, 0) > 1:
            continue
        if not task.spec.lock or holders.setdefault(task.spec.lock, task.ref) == task.ref:
            openings.append((task, ""))
            resolving = resolving or Cause.CONFLICT in task.faults
    return openings
