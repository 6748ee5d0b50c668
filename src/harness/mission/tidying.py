"""The tidy job: keep what is in a finished workspace, then remove it."""

from __future__ import annotations

from pathlib import Path

from harness import provision
from harness.locks import lock
from harness.mission import agents, keeping, schedule, shell_env, states
from harness.mission.records import Agent, Mission, Task
from harness.project import Project
from harness.workspaces import Workspace


def keep(project: Project, agent: Agent) -> str:
    """Snapshot the agent's workspace, if it has one. Returns its last commit."""
    with lock(project.lock_file(agent.mission, "workspace", agent.id)):
        workspace = project.store.get(Workspace, agent.id, agent.mission)
        return _keep(project, workspace) if workspace and not workspace.kept else ""


def _keep(project: Project, workspace: Workspace) -> str:
    before = project.repo.resolve(workspace.kept_ref)
    secrets = frozenset(provision.copied_files(project.repo, project.config))
    head, kept = keeping.keep(project.repo, workspace, secrets)
    if kept and kept != before:
        restore = f"git worktree add --detach ../restored-{workspace.mission}-{workspace.id} {workspace.kept_ref}"
        details = {"ref": workspace.kept_ref, "commit": kept, "uncommitted": kept != head, "restore": restore}
        project.store.log("kept", workspace.mission, workspace.task, **details)
    return head


def tidy(project: Project, mission: Mission) -> None:
    store = project.store
    for agent in store.all(Agent, mission.id, gone=False):
        if schedule.orphaned(project, agent):
            agents.end(project, agent, "interrupted")
    with store.transaction():
        present = store.all(Agent, mission.id, gone=False)
        finished = schedule.finished_workspaces(project, mission, store.all(Task, mission.id), present)
    for workspace in finished:
        _remove(project, workspace)
    shell_env.write(project)


def _remove(project: Project, workspace: Workspace) -> None:
    store = project.store
    with lock(project.lock_file(workspace.mission, "workspace", workspace.id)):
        if store.get(Workspace, workspace.id, workspace.mission) is None:
            return
        if not workspace.kept:
            _keep(project, workspace)
            # A removal that was cut short leaves half a folder, which must not replace the snapshot.
            workspace.kept = True
            store.put(workspace)
        provision.release(project.repo, project.config, provision.Site(Path(workspace.path), workspace.variables))
        if aside := keeping.remove(project.repo, workspace):
            store.log("set_aside", workspace.mission, workspace.task, folder=str(aside))
        with store.transaction():
            store.delete(workspace)
            states.settle(store, workspace.mission)
