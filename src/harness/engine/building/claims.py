"""The start of a worker's attempt: take the task, and get a workspace."""

from __future__ import annotations

from pathlib import Path

from harness.agents import limits
from harness.agents.callers import Caller
from harness.engine.building import reservations, rewrites, shell_env
from harness.engine.state import lookup, remote_target, states, targets
from harness.model.causes import Cause
from harness.model.records import Agent, AgentState, Task, TaskState
from harness.project import Project
from harness.system import claude_settings
from harness.system.errors import HarnessError, Refused
from harness.system.places import scratch_root
from harness.workspaces import provision, worktrees
from harness.workspaces.checkouts import furnishing, variables
from harness.workspaces.worktrees import Workspace


def begin(project: Project, caller: Caller, task: Task) -> Agent:
    """Count the attempt. The holder may call this again."""
    caller.require("claim a task", "worker", "script", "person", instead="Start the worker that `harness next` names.")
    store = project.store
    with store.transaction():
        agent = _take(project, caller, task)
        task = store.fresh(task)
        if agent.state == AgentState.RESERVED:
            agent.state, task.attempts = AgentState.WORKING, task.attempts + 1
            store.put(agent)
            states.move(store, task, TaskState.CLAIMED)
    return agent


def claim(project: Project, caller: Caller, task: Task) -> Workspace:
    """Begin the attempt, and prepare its workspace."""
    store, agent = project.store, begin(project, caller, task)
    task = store.fresh(task)
    workspace = store.get(Workspace, agent.id, agent.mission)
    if workspace and task.state == TaskState.IN_PROGRESS:
        return workspace
    try:
        workspace = _prepare(project, task, workspace or place(project, agent, task))
    except (HarnessError, OSError) as error:
        reservations.end(project, agent, Cause.SETUP, str(error))
        raise
    with store.transaction():
        if not store.fresh(agent).active:
            raise Refused(f"this attempt at {task.id} was ended while its workspace was prepared.\nEnd your turn.")
        task = store.fresh(task)
        task.unsaved = ""
        store.put(workspace)
        states.move(store, task, TaskState.IN_PROGRESS)
    return workspace


def _take(project: Project, caller: Caller, task: Task) -> Agent:
    store, identity = project.store, caller.identity
    if caller.agent and (held := store.fresh(caller.agent)).active:
        if (held.mission, held.task) != (task.mission, task.id):
            raise Refused(
                f"you already hold {held.task}, and a worker builds one task.\nRun: harness brief {held.task}"
            )
        return held
    if identity is None:
        return reservations.reserve(project, task, "", runs="hand")
    if caller.agent:
        # However it was resumed: a repair gets a fresh context and a fresh worktree.
        raise Refused(f"your attempt at {caller.agent.task} is over, and a worker makes only one.\nEnd your turn.")
    return reservations.take_in_session(project, identity, task, "")


def place(project: Project, agent: Agent, task: Task) -> Workspace:
    repo = project.repo
    name = f"{task.mission}_{agent.id}"
    may_adopt = not agent.gate and agent.runs != "child"
    left_behind = worktrees.adoptable(repo, agent.host_id, project.config.branch) if may_adopt else None
    path = _unused(scratch_root() / provision.repository_key(repo) / name) if left_behind is None else repo.root
    workspace = Workspace(
        id=agent.id,
        mission=task.mission,
        task=task.id,
        path=str(path),
        branch=f"harness/{task.mission}-{task.id}-{agent.id}",
        host_branch=left_behind if left_behind and left_behind.startswith(worktrees.HOST_BRANCH_PREFIX) else "",
        variables=provision.lease(repo, project.config, path, name).variables,
        kept=bool(agent.gate),  # nothing in an evaluator's is anybody's work
    )
    workspace.variables = variables.for_worker(repo, path) | workspace.variables
    covered = [*worktrees.SANDBOX_NAMES, *worktrees.sandbox_files(repo)] if worktrees.is_sandboxed() else []
    limited = lookup.mission_of(project.store, task).limits.network is not None
    if limited or (agent.runs == "child" and claude_settings.is_sandboxed(repo)):  # its agent will start in a sandbox
        covered += [*worktrees.SANDBOX_NAMES, *limits.COVERED]
    unwanted = [*project.copied_files(), *covered]
    workspace.variables |= worktrees.ignore_also(repo, workspace, unwanted)
    project.store.put(workspace)
    return workspace


def _unused(folder: Path) -> Path:
    """A repository that was once in this one's place may have left a workspace of the same name."""
    while folder.exists():
        folder = folder.with_name(f"{folder.name}_")
    return folder


def _prepare(project: Project, task: Task, workspace: Workspace) -> Workspace:
    repo = project.repo
    mission = lookup.mission_of(project.store, task)
    remote_target.refresh(project, mission, task)
    tip = targets.tip(project, mission, task)
    rewrites.require_needs(project, mission, task, tip)
    rewrites.note_start(project, task, tip)
    shell_env.write(project)
    if task.commit or task.unsaved:
        from harness.engine.building import earlier_work  # noqa: PLC0415 - slow to load, and only repairs need it

        earlier_work.prepare(project, mission, task, workspace, tip, lambda: _set_up(project, task, workspace))
    else:
        worktrees.create(repo, workspace, tip)
        _set_up(project, task, workspace)
    return workspace


def _set_up(project: Project, task: Task, workspace: Workspace) -> None:
    here, has_setup = project.repo.at(workspace.path), bool(project.config.setup)
    before = frozenset(worktrees.uncommitted(here) if has_setup else ())
    try:
        furnishing.prepare(project.repo, project.config, provision.Site(Path(workspace.path), workspace.variables))
    except provision.SetupFailed:
        if not task.spec.is_scaffold:
            raise
        workspace.remarks.append(f"Nothing is installed, since `{project.config.setup}` does not work here yet.")
    if has_setup:
        workspace.generated = worktrees.uncommitted(here, before)
