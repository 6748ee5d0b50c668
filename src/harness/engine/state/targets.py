"""Where a task's work lands, and the commit that it starts from."""

from __future__ import annotations

from harness.model.records import Mission, Stage, Task
from harness.project import Project


def branch(project: Project, mission: Mission, task: Task | None = None) -> str:
    """The branch that the task lands on."""
    return project.config.branch if task and task.stage == Stage.DELIVERY else mission.target


def tip(project: Project, mission: Mission, task: Task | None = None) -> str:
    """The commit that the task builds on and is judged against. A mission's own branch starts with its first merge."""
    name = branch(project, mission, task)
    own = name != project.config.branch and project.repo.resolve(f"refs/heads/{name}")
    return own or project.config.tip(project.repo)
