"""An agent's first message. It holds the brief, so that no request is spent on fetching it."""

from __future__ import annotations

from dataclasses import dataclass

from harness.briefs import reviewer
from harness.briefs.worker import for_worker
from harness.engine.scheduling.schedule import Start
from harness.project import Project
from harness.workspaces.worktrees import Workspace


@dataclass(frozen=True)
class Opening:
    shared: str  # the same bytes for every reviewer of a round, and empty for other roles
    own: str

    @property
    def text(self) -> str:
        return f"{self.shared}\n\n{self.own}".strip()


def of(project: Project, start: Start, workspace: Workspace | None = None) -> Opening:
    task, role, gate = start
    if gate:
        shared, own = reviewer.shared_part(project, task, gate), reviewer.own_part(project, task, gate, role.name)
    else:
        shared, own = "", for_worker(project, task, workspace)
    return Opening(shared, f"{start.prompt}\nHarness has run that command for you, so do not repeat it.\n\n{own}")
