"""`harness merge` for a pull request: make sure that the gates' verdict still holds, then ask GitHub."""

from __future__ import annotations

from harness.agents.callers import Caller
from harness.door.github import checks, merging
from harness.door.github.api import GitHub
from harness.door.ledger import Action
from harness.driver import jobs
from harness.engine.landing import door_job
from harness.engine.state import delivery, lookup, writer
from harness.model.agenda import Job
from harness.model.events import Released
from harness.model.records import HoldKind, Task, TaskState
from harness.project import Project
from harness.system import remote
from harness.system.errors import Refused
from harness.system.record import Json
from harness.workflows.pull_requests import after_merge, publishing


def published(project: Project) -> list[Task]:
    """The tasks that have an open pull request, as far as the store knows."""
    return [task for task in project.store.all(Task) if task.pull.number and not task.is_done]


def is_out(task: Task) -> bool:
    """Whether its pull request holds its latest work, which the door has passed."""
    waits = task.progress == TaskState.APPROVED
    return waits and task.pull.number != 0 and task.pull.commit == task.commit and task.next_job != "door"


def of_task(project: Project, caller: Caller, task: Task) -> Json | None:
    """The merged pull request, or None if the task has gone back to be judged or repaired."""
    store, github, mission = project.store, GitHub.of(project.repo), lookup.mission_of(project.store, task)
    tip = remote.fetch_branch(project.repo, project.config.branch)
    pull = github.get(f"pulls/{task.pull.number}")
    if publishing.settled_elsewhere(project, mission, task, pull):
        return pull if store.fresh(task).is_merged else None
    if tip != task.pull.base and not is_out(task := _gate_again(project, task)):
        return None
    publishing.bring_up_to_date(project, mission, task, pull)
    asked, apart = _request(project, caller, mission.id), bool(delivery.task_commits(project, task))
    pull = merging.merge(project, github, pull["number"], task.pull.head, asked, apart=apart)
    after_merge.record_merge(project, mission, store.fresh(task), pull)
    return pull


def by_number(project: Project, caller: Caller, number: int) -> Json:
    """For a pull request that was not gated here, the gate workflow's check is the proof."""
    github = GitHub.of(project.repo)
    remote.fetch_branch(project.repo, project.config.branch)
    project.reload()
    pull = merging.merge(project, github, number, "", _request(project, caller, ""), also=[checks.GATE_CHECK])
    after_merge.catch_up(project)
    return pull


def _gate_again(project: Project, task: Task) -> Task:
    """The protected branch has moved, so what would land is not what the door's gates passed."""
    store, mission = project.store, lookup.mission_of(project.store, task)
    if not mission.is_running:
        raise Refused(
            f"{mission.id} is {mission.state}, and its gates must run again.\nRun: harness resume {mission.id}"
        )
    with store.transaction():
        task = store.fresh(task)
        awaited = task.held_for(HoldKind.MERGE)
        task.pull.job = "door"
        store.put(task)
        if task.state == TaskState.HELD:
            writer.apply(project, task, Released())
    door_job.land(project, mission)
    if store.fresh(task).state == TaskState.SUBMITTED:  # the config has changed, which seldom asks for more
        jobs.run(project, Job("check", mission.id, task.id))
        door_job.land(project, mission)
    with store.transaction():
        task = store.fresh(task)
        if awaited and task.state == TaskState.APPROVED and is_out(task):
            publishing.await_merge(project, task)
    return task


def _request(project: Project, caller: Caller, mission_id: str) -> Action:
    by = "approvals.merge: auto" if project.config.approvals.merge == "auto" else ""
    if caller.kind == "person":
        by = caller.name
    return Action(id="", what="", about=mission_id, by=by, shown=not caller.session, session=caller.session)
