"""Which work leaves as a pull request, and the remote branch that it is judged against.

Such a task goes through the door's gates, but no branch moves. It stays `approved` while the jobs `push` and
`watch` run, and is then held until someone merges it. `task.pull` says how far it has come.
"""

from __future__ import annotations

from contextlib import suppress

from harness.config.optin import CONFIG_PATH
from harness.engine.state import targets
from harness.model.records import Mission, Task
from harness.project import Project
from harness.system import remote
from harness.system.errors import BadInput


def goes_out(project: Project, mission: Mission, task: Task | None) -> bool:
    return project.config.pull_requests and targets.branch(project, mission, task) == project.config.branch


def refresh(project: Project, mission: Mission, task: Task) -> None:
    """Fetch the protected branch if the task builds on it. Offline, work goes on: the merge itself must fetch."""
    if not project.config.pull_requests:
        return
    if goes_out(project, mission, task) or not project.repo.resolve(f"refs/heads/{mission.target}"):
        _fetch(project)


def prepare(project: Project) -> None:
    """Before new work is taken on."""
    if not project.config.pull_requests:
        branch = project.config.branch
        if project.config.ref == remote.tracking(branch) and project.repo.resolve(f"refs/heads/{branch}"):
            raise BadInput(
                f"{CONFIG_PATH} is on origin/{branch}, and not yet on your own {branch}, where work would merge.\n"
                f"Bring it up to date: git switch {branch} && git pull"
            )
        return
    _fetch(project)
    config = project.config
    if config.pull_requests and config.ref != remote.tracking(config.branch):
        raise BadInput(
            f"With `deliver: pr`, work builds on origin/{config.branch}, whose {CONFIG_PATH} does not say so.\n"
            f"Set `deliver: local` to merge here instead, or get the config there: git push origin {config.branch}"
        )
    if config.pull_requests:
        from harness.door.github.api import GitHub  # noqa: PLC0415 - only pull requests need it

        GitHub.of(project.repo)  # raises now, rather than when the work is done and nobody is there


def _fetch(project: Project) -> None:
    with suppress(remote.Unreachable):
        remote.fetch_branch(project.repo, project.config.branch)
    project.reload()
