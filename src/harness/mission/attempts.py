"""A worker's attempt: claim the task and get a workspace, then submit a commit."""

from __future__ import annotations

from pathlib import Path

from harness import provision, workspaces
from harness.config import SCENARIOS
from harness.errors import BadInput, HarnessError, Refused
from harness.git import NO_HOOKS
from harness.globs import matching
from harness.mission import agents, lookup, outgoing, rewrites, rounds, shell_env, states
from harness.mission.callers import Caller
from harness.mission.loops import limits
from harness.mission.records import Agent, Task
from harness.places import scratch_root
from harness.project import Project
from harness.text import count
from harness.workspaces import Workspace

MAX_NOTE = 4000
LOCK_FILES = ("*.lock", "*.lockb", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum")


def begin(project: Project, caller: Caller, task: Task) -> Agent:
    """Count the attempt. The holder may call this again."""
    caller.require("claim a task", "worker", "script", "person", instead="Start the worker that `harness next` names.")
    store = project.store
    with store.transaction():
        agent = _take(project, caller, task)
        task = store.fresh(task)
        if agent.state == "reserved":
            agent.state, task.attempts = "working", task.attempts + 1
            store.put(agent)
            states.move(store, task, "claimed")
    return agent


def claim(project: Project, caller: Caller, task: Task) -> Workspace:
    """Begin the attempt, and prepare its workspace."""
    store, agent = project.store, begin(project, caller, task)
    task = store.fresh(task)
    workspace = store.get(Workspace, agent.id, agent.mission)
    if workspace and task.state == "in_progress":
        return workspace
    try:
        workspace = _prepare(project, task, workspace or place(project, agent, task))
    except (HarnessError, OSError) as error:
        agents.end(project, agent, "setup", str(error))
        raise
    with store.transaction():
        if not store.fresh(agent).active:
            raise Refused(f"this attempt at {task.id} was ended while its workspace was prepared.\nEnd your turn.")
        task = store.fresh(task)
        task.unsaved = ""
        store.put(workspace)
        states.move(store, task, "in_progress")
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
        return agents.reserve(project, task, "", runs="hand")
    if caller.agent:
        # However it was resumed: a repair gets a fresh context and a fresh worktree.
        raise Refused(f"your attempt at {caller.agent.task} is over, and a worker makes only one.\nEnd your turn.")
    return agents.take_in_session(project, identity, task, "")


def place(project: Project, agent: Agent, task: Task) -> Workspace:
    repo = project.repo
    name = f"{task.mission}_{agent.id}"
    adopt = (
        not agent.gate and agent.runs != "child" and workspaces.adoptable(repo, agent.host_id, project.config.branch)
    )
    path = repo.root if adopt else scratch_root() / provision.repository_key(repo) / name
    left_behind = (repo.branch() or "") if adopt else ""
    workspace = Workspace(
        id=agent.id,
        mission=task.mission,
        task=task.id,
        path=str(path),
        branch=f"harness/{task.mission}-{task.id}-{agent.id}",
        host_branch=left_behind if left_behind.startswith(workspaces.HOST_BRANCH_PREFIX) else "",
        variables=provision.lease(repo, project.config, path, name).variables,
        kept=bool(agent.gate),  # nothing in an evaluator's is anybody's work
    )
    covered = [*workspaces.SANDBOX_NAMES, *workspaces.sandbox_files(repo)] if workspaces.is_sandboxed() else []
    if "network" in lookup.mission_of(project.store, task).limits:  # its agent will start in a sandbox
        covered += [*workspaces.SANDBOX_NAMES, *limits.COVERED]
    unwanted = [*provision.copied_files(repo, project.config), *covered]
    workspace.variables |= workspaces.ignore_also(repo, workspace, unwanted)
    project.store.put(workspace)
    return workspace


def _prepare(project: Project, task: Task, workspace: Workspace) -> Workspace:
    repo = project.repo
    mission = lookup.mission_of(project.store, task)
    outgoing.refresh(project, mission, task)
    tip = rounds.tip(project, mission, task)
    workspaces.require_room(repo)
    here, replay = repo.at(workspace.path), rewrites.own_change(project, mission, task)
    workspaces.create(repo, workspace, tip if replay else task.commit or tip)
    if replay:
        if here.attempt("cherry-pick", "--no-commit", replay).returncode == 0:
            here.attempt(*NO_HOOKS, "commit", "--quiet", "--file=-", stdin=task.title)
    elif task.commit:
        # The gates judged the work merged with the tip. A conflict is left in place for the worker to resolve.
        options = ("--quiet", "--ff", "--no-edit", "--no-verify-signatures", "-m", "Merge the current tip")
        here.attempt(*NO_HOOKS, "merge", *options, tip)
    if task.unsaved:
        here.attempt("cherry-pick", "--no-commit", "--mainline=1", task.unsaved)
    shell_env.write(project)
    has_setup = "setup" in project.config.data
    before = frozenset(workspaces.uncommitted(here) if has_setup else ())
    provision.prepare(repo, project.config, provision.Site(Path(workspace.path), workspace.variables))
    if has_setup:
        workspace.generated = workspaces.uncommitted(here, before)
    return workspace


def note(project: Project, caller: Caller, task: Task, text: str) -> None:
    caller.require("add a note", "worker", "session", "script", "person")
    if caller.agent and (caller.agent.mission, caller.agent.task) != (task.mission, task.id):
        raise Refused(f"a worker adds notes to its own task.\nRun: harness note {caller.agent.task} TEXT")
    if not 0 < len(text.strip()) <= MAX_NOTE:
        raise BadInput(f"A note has 1 to {MAX_NOTE} characters, and this has {len(text.strip())}. Give the one fact.")
    text = provision.without_secrets(project.repo, project.config, text.strip())
    project.store.log("note", task.mission, task.id, text=text, by=caller.name)


def submit(project: Project, caller: Caller, task: Task) -> Task:
    """Record the workspace's commit. Judging it is a job of its own."""
    caller.require("submit a task", "worker", "script", "person", instead="Its worker does.")
    store = project.store
    agent = holder(project, caller, task)
    workspace = store.get(Workspace, agent.id, agent.mission)
    if workspace is None or not agent.active or task.state != "in_progress":
        past = "is already submitted" if agent.state == "delivered" else "was ended or replaced"
        raise Refused(f"this attempt at {task.id} {past}, so nothing more from it counts.\nEnd your turn.")
    commit = _submittable(project, task, workspace)
    rounds.protect(project, task, commit)
    with store.transaction():
        agents.deliver(project, agent)
        task = store.fresh(task)
        rounds.open_round(store, task, commit)
    return task


def holder(project: Project, caller: Caller, task: Task) -> Agent:
    agent = caller.agent
    if agent is None and caller.identity is None:
        by_hand = project.store.all(Agent, task.mission, task=task.id, runs="hand", gate="")
        agent = by_hand[-1] if by_hand else None
    if agent is None or (agent.mission, agent.task) != (task.mission, task.id) or agent.state == "reserved":
        raise Refused(f"you do not hold {task.id}.\nClaim it first: harness claim {task.ref}")
    return agent


def _submittable(project: Project, task: Task, workspace: Workspace) -> str:
    repo = project.repo.at(workspace.path)
    not_its_own = frozenset([*provision.copied_files(repo, project.config), *workspace.generated])
    if dirty := workspaces.uncommitted(repo, not_its_own):
        raise _refusal(
            task, f"the workspace has {count(len(dirty), 'uncommitted file')}", dirty, "Commit or delete them"
        )
    return acceptable(project, task, repo.git("rev-parse", "HEAD"))


def _refusal(task: Task, fact: str, names: list[str], fix: str) -> Refused:
    listed = "".join(f"\n  {name}" for name in names[:20])
    return Refused(
        f"{task.id} cannot be submitted, because {fact}.{listed}\n{fix}, then run: harness submit {task.ref}"
    )


def acceptable(project: Project, task: Task, commit: str) -> str:
    """The commit, unless it is no work on this task at all."""
    repo = project.repo
    secrets = frozenset(provision.copied_files(repo, project.config))
    fork = repo.git("merge-base", rounds.tip(project, lookup.mission_of(project.store, task), task), commit)
    if not repo.changed(fork, commit):
        raise _refusal(task, "no commit changes anything", [], "Commit your work")
    if secrets and (leaked := secrets & set(repo.names("log", "--format=", "--name-only", f"{fork}..{commit}"))):
        fix = f"Take them out of the history (git reset {fork[:12]}, then commit the rest)"
        raise _refusal(task, "its commits hold files that were copied in as secrets", sorted(leaked), fix)
    allowed = lookup.mission_of(project.store, task).limits
    if "write" in allowed and (beyond := limits.forbidden(allowed, repo.changed(fork, commit))):
        fact = f"it changes files outside what the mission may write ({', '.join(allowed['write'])})"
        raise _refusal(task, fact, beyond, "Undo those changes and commit")
    if deleted := outside_scope(task, repo.changed(fork, commit, only="D")):
        fix = f"Restore them (git checkout {fork[:12]} -- FILE) and commit"
        raise _refusal(task, f"it deletes files outside its paths ({', '.join(task.spec['paths'])})", deleted, fix)
    return commit


def unexpected(task: Task, names: list[str]) -> list[str]:
    """The changes to point out. A browser gate asks for scenarios, and holds any that now proves less."""
    return [name for name in outside_scope(task, names) if not name.startswith(f"{SCENARIOS}/")]


def outside_scope(task: Task, names: list[str]) -> list[str]:
    if not names or not task.spec.get("paths"):
        return []
    expected = set(matching(task.spec["paths"], names)) | set(matching(LOCK_FILES, names))
    return [name for name in names if name not in expected]
