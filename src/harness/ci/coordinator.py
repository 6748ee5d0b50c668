"""Drive missions a wave at a time. The agenda decides, as it does for every driver; GitHub only supplies machines."""

from __future__ import annotations

import traceback
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import PurePath

from harness.agents.callers import Caller
from harness.ci import actions, state
from harness.ci.runners import name_of
from harness.door.github import checks
from harness.door.github.api import GitHub
from harness.driver import jobs
from harness.engine.building import reservations
from harness.engine.scheduling import schedule
from harness.engine.steering import approvals
from harness.model.agenda import Job
from harness.model.records import Mission, MissionState, Task, TaskState
from harness.project import Project
from harness.system import remote
from harness.system.errors import BadInput, Refused
from harness.system.record import Json
from harness.system.text import one_line
from harness.workflows.plans import plan

MAX_MATRIX = 256
MISSION_WORKFLOW = ".github/workflows/harness-mission.yml"
OUTWARD = ("push", "watch")


def take_up(project: Project) -> str:
    """Restore the saved state, if there is one, and return its commit. Agents that it still lists are over."""
    if not project.config.pull_requests:
        raise BadInput("A mission on GitHub ends in a pull request.\nAdd `deliver: pr` to the config.")
    if saved := remote.tip(project.repo, state.REF):
        remote.fetch(project.repo, state.REF)
        state.restore(project, saved)
    for mission in project.store.all(Mission):
        reservations.interrupt(project, mission)
    return saved


def start(project: Project, person: Caller, path: str) -> None:
    """Start a mission from a plan on the protected branch. Merging it and naming it is the person's approval."""
    text = project.repo.read(project.config.ref, path.removeprefix("./"))
    if text is None:
        raise BadInput(f"{project.config.branch} has no file {one_line(path)}.\nMerge the plan first.")
    content = plan.read(text.encode(errors="surrogateescape"), path, project.repo.root, project)
    mission = plan.freeze(project, person, content, path)
    if mission.state == MissionState.AWAITING_APPROVAL:
        approvals.approve_plan(project, person, mission)


def reserve(project: Project) -> list[Json]:
    """The matrix: one entry for each agent that can start."""
    matrix: list[Json] = []
    for mission in project.store.all(Mission, state=MissionState.RUNNING):
        for task, role, gate in schedule.agenda(project, mission).starts[: MAX_MATRIX - len(matrix)]:
            with suppress(Refused):  # another mission's task has just taken its lock
                agent = reservations.reserve(project, task, gate, runs="remote")
                matrix.append({"agent": name_of(agent), "name": f"{task.ref} {role.name}", "claude": not role.command})
    return matrix


def run_gates(project: Project) -> None:
    """Every check before the door, so that it takes the wave as one batch."""
    with ThreadPoolExecutor(project.config.budgets.workers) as pool:
        while due := [job for job in _jobs(project) if job.kind not in OUTWARD]:
            list(pool.map(partial(_run, project), [job for job in due if job.kind == "check"] or due))


def deliver(project: Project, saved: str, *, start_gate: bool) -> None:
    """Run the jobs that reach GitHub. State is saved first, so a lost run loses no work and a late one stops."""
    github, saved = GitHub.of(project.repo), state.save(project, saved)
    gated = start_gate and project.repo.resolve(f"{project.config.ref}:{checks.GATE_WORKFLOW}")
    for kind in OUTWARD:
        for job in _jobs(project, [kind]):
            before = _task(project, job)
            _run(project, job)
            saved = state.save(project, saved)
            task = _task(project, job)
            moved = kind == "push" or task.pull.head != before.pull.head
            if gated and moved and (task.state, task.next_job) == (TaskState.APPROVED, "watch"):
                _dispatch(project, github, checks.GATE_WORKFLOW, number=str(task.pull.number))
    agendas = [schedule.agenda(project, mission) for mission in project.store.all(Mission)]
    # GitHub keeps one waiting run for each concurrency group, and it may hold a person's decision.
    if any(each.starts or each.jobs for each in agendas) and not _another_run_waits(github):
        _dispatch(project, github, MISSION_WORKFLOW)


def _run(project: Project, job: Job) -> None:
    """Run a job, and go on if it breaks: it has paused its mission by then, and the state must still be saved."""
    try:
        jobs.run(project, job)
    except Exception:
        traceback.print_exc()


def _jobs(project: Project, kinds: Collection[str] = ()) -> list[Job]:
    due = [job for mission in project.store.all(Mission) for job in schedule.agenda(project, mission).jobs]
    return [job for job in due if not kinds or job.kind in kinds]


def _task(project: Project, job: Job) -> Task:
    return project.store.require(Task, job.task, job.mission)


def _another_run_waits(github: GitHub) -> bool:
    return any(str(run) != actions.setting("GITHUB_RUN_ID") for run in checks.under_way(github, MISSION_WORKFLOW))


def _dispatch(project: Project, github: GitHub, workflow: str, **inputs: str) -> None:
    github.send(
        "POST", f"actions/workflows/{PurePath(workflow).name}/dispatches", ref=project.config.branch, inputs=inputs
    )
