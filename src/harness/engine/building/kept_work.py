"""Snapshot a workspace, and record how to get it back."""

from __future__ import annotations

from harness.model.records import Agent
from harness.project import Project
from harness.system.locks import lock
from harness.workspaces import snapshots
from harness.workspaces.worktrees import Workspace


def of_agent(project: Project, agent: Agent) -> str:
    """Snapshot the agent's workspace, if it has one. Returns its last commit."""
    with lock(project.repo.lock_file(agent.mission, "workspace", agent.id)):
        workspace = project.store.get(Workspace, agent.id, agent.mission)
        return of_workspace(project, workspace) if workspace and not workspace.kept else ""


def of_workspace(project: Project, workspace: Workspace) -> str:
    before = project.repo.resolve(workspace.kept_ref)
    secrets = frozenset(project.copied_files())
    path = workspace.path
    head, kept = snapshots.keep(project.repo, workspace, secrets)
    if workspace.path != path:  # it moved along with the repository
        project.store.put(workspace)
    if kept and kept != before:
        restore = f"git worktree add --detach ../restored-{workspace.mission}-{workspace.id} {workspace.kept_ref}"
        details = {"ref": workspace.kept_ref, "commit": kept, "uncommitted": kept != head, "restore": restore}
        project.store.log("kept", workspace.mission, workspace.task, **details)
    return head
