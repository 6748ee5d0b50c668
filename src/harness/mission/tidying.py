"""The tidy job: keep what is in a finished workspace, then remove it."""

from __future__ import annotations

from pathlib import Path

from harness import process, provision, reaper, workspaces
from harness.locks import lock
from harness.mission import agents, housekeeping, keeping, schedule, shell_env, states
from harness.mission.records import OPEN, Agent, Mission, Task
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
    path = workspace.path
    head, kept = keeping.keep(project.repo, workspace, secrets)
    if workspace.path != path:  # it moved along with the repository
        project.store.put(workspace)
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
    _remove_finished(project, mission)
    if (mission := store.fresh(mission)).state not in OPEN:
        for name in {workspace.mission for workspace in store.all(Workspace)} - {mission.id}:
            if (other := store.get(Mission, name)) and other.state not in OPEN:
                _remove_finished(project, other)
        housekeeping.run(project, mission)
    shell_env.write(project)


def _remove_finished(project: Project, mission: Mission) -> None:
    store = project.store
    with store.transaction():
        present = store.all(Agent, mission.id, gone=False)
        finished = schedule.finished_workspaces(project, mission, store.view(Task, mission.id), present)
    for workspace in finished:
        while workspaces.is_being_checked(project.repo, workspace):
            process.pause(0.1)
        _remove(project, workspace)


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
        keeping.relink(project.repo, workspace)
        if not keeping.belongs_elsewhere(project.repo, workspace):
            _shut_down(project, workspace)
        if aside := keeping.remove(project.repo, workspace):
            store.log("set_aside", workspace.mission, workspace.task, folder=str(aside))
        with store.transaction():
            store.delete(workspace)
            states.settle(store, workspace.mission)


def _shut_down(project: Project, workspace: Workspace) -> None:
    """`teardown` comes first, since it may want to stop what `setup` started."""
    folder, agent = Path(workspace.path), project.store.get(Agent, workspace.id, workspace.mission)
    provision.release(project.repo, project.config, provision.Site(folder, workspace.variables))
    by_agent = agent is not None and agent.runs != "hand"
    reaper.end_started_in(folder, workspace.variables["HARNESS_WORKSPACE"], by_agent=by_agent)
