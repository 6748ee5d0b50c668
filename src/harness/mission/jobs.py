"""Run one job under its lock."""

from __future__ import annotations

from harness.locks import lock
from harness.mission import branches, checking, landing, tidying
from harness.mission.records import Mission, Task
from harness.mission.schedule import Job
from harness.project import Project


def run(project: Project, job: Job) -> None:
    """Does nothing if another process has the job."""
    with lock(job.lock_file(project), wait=False) as mine:
        mission = project.store.get(Mission, job.mission)
        if not mine or mission is None:
            return
        if job.kind == "tidy":
            tidying.tidy(project, mission)
        elif job.kind == "door":
            landing.land(project, mission)
            branches.go_home(project, mission)
        elif task := project.store.get(Task, job.task, job.mission):
            project.reload()
            if job.kind in ("push", "watch"):
                from harness.mission import publishing

                publishing.run(project, mission, task, job.kind)
            else:
                checking.check(project, mission, task)
