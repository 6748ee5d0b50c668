"""Run one job under its lock."""

from __future__ import annotations

import time

from harness.locks import lock
from harness.mission import branches, budgets, checking, landing, removals, setbacks, states, tidying
from harness.mission.loops import stages
from harness.mission.records import Mission, Task
from harness.mission.schedule import Job
from harness.project import Project
from harness.text import one_line


def run(project: Project, job: Job) -> None:
    """Does nothing if another process has the job."""
    with lock(job.lock_file(project), wait=False) as mine:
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
            with project.store.transaction():
                if (mission := project.store.fresh(mission)).state == "running":
                    reason = one_line(f"The {job.kind} job could not run: {error}", 600)
                    states.move_mission(project.store, mission, "paused", reason)
            raise


def _do(project: Project, mission: Mission, job: Job) -> None:
    if job.kind != "door":  # which looks once it is its turn
        removals.notice(project, mission)
    if job.kind == "tidy":
        tidying.tidy(project, mission)
    elif job.kind == "pause":
        setbacks.pause_at_cap(project, mission)
    elif job.kind == "backoff":
        setbacks.back_off(project, mission)
    elif job.kind == "door":
        landing.land(project, mission)
        branches.go_home(project, mission)
    elif task := project.store.get(Task, job.task, job.mission):
        project.reload()
        if job.kind in ("push", "watch"):
            from harness.mission import publishing

            publishing.run(project, mission, task, job.kind)
        elif stages.concerns(task):
            stages.advance(project, mission, task)
        else:
            checking.check(project, mission, task)
