"""The tidy job: keep what is in a finished workspace, then remove it."""

from __future__ import annotations

from pathlib import Path

from harness.engine.building import housekeeping, kept_work, reservations, shell_env
from harness.engine.scheduling import schedule
from harness.engine.state import states
from harness.model.causes import Cause
from harness.model.records import Agent, Mission, Task
from harness.project import Project
from harness.system import process, reaper
from harness.system.locks import lock
from harness.workspaces import provision, snapshots, worktrees
from harness.workspaces.worktrees import Workspace


def tidy(project: Project, mission: Mission) -> None:
    store = project.store
    for agent in store.all(Agent, mission.id, gone=False):
        if schedule.orphaned(project, agent):
            reservations.end(project, agent, Cause.INTERRUPTED)
    _remove_finished(project, mission)
    if not (mission := store.fresh(mission)).is_open:
        for name in {workspace.mission for workspace in store.all(Workspace)} - {mission.id}:
            if (other := store.get(Mission, name)) and not other.is_open:
                _remove_finished(project, other)
        housekeeping.run(project, mission)
    shell_env.write(project)


def _remove_finished(project: Project, mission: Mission) -> None:
    store = project.store
    with store.transaction():
        present = store.all(Agent, mission.id, gone=False)
        finished = schedule.finished_workspaces(project, mission, store.view(Task, mission.id), present)
    for workspace in finished:
        while worktrees.is_being_checked(project.repo, workspace):
            process.pause(0.1)
        _remove(project, workspace)


def _remove(project: Project, workspace: Workspace) -> None:
    store = project.store
    with lock(project.repo.lock_file(workspace.mission, "workspace", workspace.id)):
        if store.get(Workspace, workspace.id, workspace.mission) is None:
            return
        if not workspace.kept:
            kept_work.of_workspace(project, workspace)
            # A removal that was cut short leaves half a folder, which must not replace the snapshot.
            workspace.kept = True
            store.put(workspace)
        snapshots.relink(project.repo, workspace)
        if not snapshots.belongs_elsewhere(project.repo, workspace):
            _shut_down(project, workspace)
        if aside := snapshots.remove(project.repo, workspace):
            store.log("set_aside", workspace.mission, workspace.task, folder=str(aside))
        with store.transaction():
            store.delete(workspace)
            states.settle(store, workspace.mission)


def _shut_down(project: Project, workspace: Workspace) -> None:
    """`teardown` comes first, since it may want to stop what `setup` started."""
    folder, agent = Path(workspace.path), project.store.get(Agent, workspace.id, workspace.mission)
    provision.release(project.repo, project.config, provision.Site(folder, workspace.variables))
    by_agent = agent is not None and agent.runs != "hand"
    name, port = workspace.variables["HARNESS_WORKSPACE"], int(workspace.variables["PORT"])
    reaper.end_started_in(folder, name, port, by_agent=by_agent)
