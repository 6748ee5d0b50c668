"""Run one job under its lock."""

from __future__ import annotations

import time

from harness.agents import budgets
from harness.engine.building import api_failures, tidying
from harness.engine.judging import checking, judgements
from harness.engine.landing import door_job
from harness.engine.scheduling import schedule
from harness.engine.state import removals
from harness.engine.steering import lifecycle
from harness.model.agenda import Job
from harness.model.records import Mission, MissionKind, Task
from harness.project import Project
from harness.system.locks import lock
from harness.system.text import one_line
from harness.workflows.changes import branches
from harness.workflows.evaluation import judging
from harness.workflows.loops import stages
from harness.workflows.pull_requests import publishing


def run(project: Project, job: Job) -> None:
    """Does nothing if another process has the job."""
    with lock(schedule.job_lock(project, job), wait=False) as mine:
        mission = project.store.get(Mission, job.mission)
        if not mine or mission is None:
            return
        try:
            began = time.time()
            _do(project, mission, job)
            if job.kind not in ("tidy", "pause"):
                with budgets.updating(project.store, mission.id) as account:
                    budgets.count_time(account, began)
        except Exception as error:
            # The job would be due again at once, and a lead would run it for ever.
            lifecycle.pause(project.store, mission, one_line(f"The {job.kind} job could not run: {error}", 600))
            raise


def _do(project: Project, mission: Mission, job: Job) -> None:
    if job.kind != "door":  # which looks once it is its turn
        removals.notice(project, mission)
    if job.kind == "tidy":
        tidying.tidy(project, mission)
    elif job.kind == "pause":
        api_failures.pause_at_cap(project, mission)
    elif job.kind == "backoff":
        api_failures.back_off(project, mission)
    elif job.kind == "door":
        door_job.land(project, mission)
        branches.go_home(project, mission)
    elif task := project.store.get(Task, job.task, job.mission):
        project.reload()
        if job.kind in ("push", "watch"):
            publishing.run(project, mission, task, job.kind)
        elif mission.kind == MissionKind.JUDGEMENT:
            judgements.conclude(project, task)
        elif stages.concerns(task):
            stages.advance(project, mission, task)
        else:
            checking.check(project, mission, task, judging.last_review(task))
