"""PreToolUse, for a mission's own agents: who is calling, and what its role may touch."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from harness.agents import metering
from harness.agents.callers import Caller
from harness.engine.state import handovers, ownership
from harness.guard.effects import Effects
from harness.guard.identity import with_token
from harness.hooks.events import caller_of, project_if_valid
from harness.learning import confinement
from harness.model.records import RESEARCHER
from harness.project import Project
from harness.system.errors import Refused
from harness.system.locks import is_held
from harness.system.record import Json
from harness.workspaces.worktrees import Workspace

# What a reviewer may run. Whether these write is judged apart; anything else could write unseen.
_READERS = {"harness", "git", "cat", "head", "tail", "grep", "rg", "sed", "wc", "sort", "cut", "ls"}
_READERS |= {"echo", "printf", "sleep", "cd", "pwd", "true"}
# These wait for gates and reviewers. After Claude Code's usual two minutes the model would have to poll for them.
_JUDGING, JUDGING_MS = {"merge", "iterate", "apply"}, 600_000


def before_tool(event: Json, effects: Effects) -> Json | None:
    """Raises Refused, or returns the call's input with the caller's identity or the role's model added."""
    project = project_if_valid(event)
    if project is None:
        return None
    token = os.environ.get("HARNESS_TOKEN", "")
    caller = caller_of(project, event)
    confinement.limit(project, event, effects)
    if event["tool_name"] in ("Agent", "Task"):
        from harness.hooks import launching  # noqa: PLC0415 - loads all that a brief draws on

        return launching.rewritten_call(project, caller, event)
    _limit(project, caller, effects)
    calls = [command.argv for command in effects.commands if command.argv and Path(command.argv[0]).name == "harness"]
    if token and calls and caller.agent and not event.get("agent_id"):
        # What it delivers can start the next agent before its own process has ended and given its account.
        metering.read_child(project, caller.agent, Path(event["transcript_path"]))
    if token or not calls or caller.identity is None or "command" not in event["tool_input"]:
        return None

    call = {**event["tool_input"], "command": with_token(event["tool_input"]["command"], caller.identity.token)}
    if event["tool_name"] == "Bash" and "timeout_ms" not in call and any(_JUDGING & set(argv[1:2]) for argv in calls):
        call.setdefault("timeout", JUDGING_MS)
    return call


def _limit(project: Project, caller: Caller, effects: Effects) -> None:
    targets = [Path(os.path.realpath(path)) for path in (*effects.writes, *effects.mutated_trees)]
    targets = [path for path in targets if not path.is_relative_to("/dev")]
    researches = caller.agent.role == RESEARCHER if caller.agent else caller.name == f"harness:{RESEARCHER}"
    if caller.kind == "reviewer" or researches:
        programs = {Path(command.argv[0]).name for command in effects.commands if command.argv}
        if not targets and programs <= _READERS:
            return
        if caller.name.endswith("evaluator"):
            raise Refused("an evaluator changes nothing here.\nRun the product with: harness try TASK 'SCRIPT'")
        if researches:
            raise Refused("this task is read-only.\nRead with `harness show TASK FILE`, then: harness submit TASK")
        raise Refused(
            "a reviewer cannot edit files or run the code.\n"
            "Read with `harness show TASK FILE`, and give the report to `harness review TASK` in a heredoc."
        )
    if targets and caller.kind == "worker":
        _limit_worker(project, caller, targets)
    elif targets and _is_leading(project, caller) and any(_is_product(project, path) for path in targets):
        raise Refused(
            "this session leads a running mission, and a lead never edits.\n"
            "Start the agents that `harness next` names. For other changes use a second session."
        )
    elif targets and (loops := [found for found in ownership.owned(project, caller.session) if found.is_loop]):
        from harness.workflows.loops import solo  # noqa: PLC0415 - slow to load, and no agent's call needs it

        solo.limit(loops, {path: _worktree_of(project, path) for path in targets})
    elif targets and any(found.iteration for found in ownership.owned(project, caller.session)):
        from harness.workflows.changes import iterating  # noqa: PLC0415 - likewise

        iterating.limit(project, caller.session, [tree for path in targets if (tree := _worktree_of(project, path))])


def _limit_worker(project: Project, caller: Caller, targets: list[Path]) -> None:
    agent = caller.agent
    workspace = project.store.get(Workspace, agent.id, agent.mission) if agent and agent.active else None
    own = Path(workspace.path).resolve() if workspace else None
    for path in targets:
        tree = _worktree_of(project, path)
        scratch = tree is None and any(
            path.is_relative_to(Path(top).resolve()) for top in (tempfile.gettempdir(), "/tmp")
        )
        if scratch or (own and tree == own):
            continue
        if own:
            raise Refused(f"{path} is outside your workspace.\nWork only in {own}")
        if agent:
            raise Refused(f"your attempt at {agent.task} is over, so you cannot change files.\nEnd your turn.")
        raise Refused("a worker changes nothing before it holds a task.\nRun first: harness claim TASK")


def _is_leading(project: Project, caller: Caller) -> bool:
    if caller.identity and caller.identity.agent_type in ("harness:lead", "harness:reviewer"):
        return True
    running = [found for found in ownership.led(project, caller.session) if found.is_running]
    return any(not is_held(handovers.driver_lock(project, found.id, leads=False)) for found in running)


def _is_product(project: Project, path: Path) -> bool:
    """A lead drafts an amendment under .harness/specs, where nothing counts until it is approved."""
    tree = _worktree_of(project, path)
    return tree is not None and not path.is_relative_to(tree / ".harness/specs")


def _worktree_of(project: Project, path: Path) -> Path | None:
    """The innermost one, since Claude Code puts its worktrees inside the main checkout."""
    trees = [tree.resolve() for tree in project.repo.worktrees()]
    return max((tree for tree in trees if path.is_relative_to(tree)), key=lambda tree: len(tree.parts), default=None)
