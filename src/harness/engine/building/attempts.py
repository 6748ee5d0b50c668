"""The rest of a worker's attempt: notes, and submitting a commit."""

from __future__ import annotations

from harness.agents import limits
from harness.agents.callers import Caller
from harness.config.settings import SCENARIOS
from harness.engine.building import reservations
from harness.engine.state import lookup, rounds, states, targets
from harness.model.events import Submitted
from harness.model.records import Agent, AgentState, Task, TaskState
from harness.project import Project
from harness.system.errors import BadInput, Refused
from harness.system.globs import matching
from harness.system.text import count
from harness.workspaces import worktrees
from harness.workspaces.worktrees import Workspace

MAX_NOTE = 4000
LOCK_FILES = ("*.lock", "*.lockb", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum")


def note(project: Project, caller: Caller, task: Task, text: str) -> None:
    caller.require("add a note", "worker", "session", "script", "person")
    if caller.agent and (caller.agent.mission, caller.agent.task) != (task.mission, task.id):
        raise Refused(f"a worker adds notes to its own task.\nRun: harness note {caller.agent.task} TEXT")
    if not 0 < len(text.strip()) <= MAX_NOTE:
        raise BadInput(f"A note has 1 to {MAX_NOTE} characters, and this has {len(text.strip())}. Give the one fact.")
    project.store.log("note", task.mission, task.id, text=text.strip(), by=caller.name)


def submit(project: Project, caller: Caller, task: Task) -> Task:
    """Record the workspace's commit. Judging it is a job of its own."""
    caller.require("submit a task", "worker", "script", "person", instead="Its worker does.")
    store = project.store
    agent = holder(project, caller, task)
    workspace = store.get(Workspace, agent.id, agent.mission)
    if workspace is None or not agent.active or task.state != TaskState.IN_PROGRESS:
        past = "is already submitted" if agent.state == AgentState.DELIVERED else "was ended or replaced"
        raise Refused(f"this attempt at {task.id} {past}, so nothing more from it counts.\nEnd your turn.")
    commit = _submittable(project, task, workspace)
    rounds.protect(project, task, commit)
    with store.transaction():
        reservations.deliver(project, agent)
        task = store.fresh(task)
        states.record(store, task, Submitted(commit))
    return task


def holder(project: Project, caller: Caller, task: Task) -> Agent:
    agent = caller.agent
    if agent is None and caller.identity is None:
        by_hand = project.store.all(Agent, task.mission, task=task.id, runs="hand", gate="")
        agent = by_hand[-1] if by_hand else None
    if agent is None or (agent.mission, agent.task) != (task.mission, task.id) or agent.state == AgentState.RESERVED:
        raise Refused(f"you do not hold {task.id}.\nClaim it first: harness claim {task.ref}")
    return agent


def _submittable(project: Project, task: Task, workspace: Workspace) -> str:
    repo = project.repo.at(workspace.path)
    not_its_own = frozenset([*project.copied_files(), *workspace.generated])
    if dirty := worktrees.uncommitted(repo, not_its_own):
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
    repo, mission = project.repo, lookup.mission_of(project.store, task)
    secrets = frozenset(project.copied_files())
    fork = repo.git("merge-base", targets.tip(project, mission, task), commit)
    if not (changed := repo.changed(fork, commit)):
        raise _refusal(task, "no commit changes anything", [], "Commit your work")
    if secrets and (leaked := secrets & set(repo.names("log", "--format=", "--name-only", f"{fork}..{commit}"))):
        fix = f"Take them out of the history (git reset {fork[:12]}, then commit the rest)"
        raise _refusal(task, "its commits hold files that were copied in as secrets", sorted(leaked), fix)
    if mission.limits.write is not None and (beyond := limits.forbidden(mission.limits, changed)):
        fact = f"it changes files outside what the mission may write ({', '.join(mission.limits.write)})"
        raise _refusal(task, fact, beyond, "Undo those changes and commit")
    if deleted := outside_scope(task, repo.changed(fork, commit, only="D")):
        fix = f"Restore them (git checkout {fork[:12]} -- FILE) and commit"
        raise _refusal(task, f"it deletes files outside its paths ({', '.join(task.spec.paths)})", deleted, fix)
    return commit


def unexpected(task: Task, names: list[str]) -> list[str]:
    """The changes to point out. A browser gate asks for scenarios, and holds any that now proves less."""
    return [name for name in outside_scope(task, names) if not name.startswith(f"{SCENARIOS}/")]


def outside_scope(task: Task, names: list[str]) -> list[str]:
    if not names or not task.spec.paths:
        return []
    expected = set(matching(task.spec.paths, names)) | set(matching(LOCK_FILES, names))
    return [name for name in names if name not in expected]
