"""Read each kind of tool's input: shells, editors, and MCP servers for files, git and forges."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from harness.guard import files
from harness.guard.effects import Effects
from harness.guard.limits import MAX_NESTING, TooComplex
from harness.guard.machine import Computer
from harness.guard.shell import calls
from harness.guard.shell.state import UNKNOWN, State, absolute
from harness.guard.shell.walker import Walker

_WRITING = ("write", "edit", "create", "append", "replace", "insert", "patch", "delete", "remove", "move", "rename")


def effects_of(event: Mapping[str, object]) -> Effects:
    cwd, given = event.get("cwd"), event.get("tool_input")
    if not isinstance(cwd, str):
        cwd = None
    effects = Effects(cwd)
    _follow(effects, str(event.get("tool_name")), given if isinstance(given, dict) else {}, cwd)
    effects.writes = list(dict.fromkeys(effects.writes))
    effects.mutated_trees = list(dict.fromkeys(effects.mutated_trees))
    return effects


def _follow(effects: Effects, tool: str, given: dict[str, object], cwd: str | None) -> None:
    def text(*keys: str) -> str:
        return next((value for value in map(given.get, keys) if isinstance(value, str)), "")

    action = tool.rpartition("__")[2].lower()
    state = State(absolute(cwd, text("cwd", "workdir", "working_directory", "repo_path") or "."))
    script = text("command", "cmd", "script")
    computer = Computer(effects, script)
    words, args = given.get("command"), given.get("args")
    try:
        if isinstance(words, list) or (script and isinstance(args, list)):
            argv = [*(words if isinstance(words, list) else [script]), *(args if isinstance(args, list) else [])]
            calls.call(Walker(computer), [str(word) for word in argv or ["true"]], state, {})
        elif script:
            Walker(computer).program(script, state)
        elif action.startswith("git_"):
            calls.call(Walker(computer), _git_argv(action[4:], text), state, {})
        elif tool.startswith("mcp__") and ("repo" in given or "project_id" in given):
            from harness.guard import forge  # noqa: PLC0415 - seldom needed

            forge.tool(effects, tool, action, f"{text('owner')}/{text('repo')}", text("branch"))
        elif any(verb in action for verb in _WRITING):
            _edit(computer, tool, action, given, state)
    except RecursionError:
        raise TooComplex(f"nests more than {MAX_NESTING} deep") from None


def _git_argv(action: str, text: Callable[..., str]) -> list[str]:
    """The command behind one of a git server's tools."""
    if action == "create_branch":
        return ["git", "branch", text("branch_name")]
    operands = [text("remote") or "origin"] if action in ("push", "pull") else []
    return ["git", action, *filter(None, [*operands, text("branch_name", "branch", "target")])]


def _edit(computer: Computer, tool: str, action: str, given: dict[str, object], state: State) -> None:
    removes = "delete" in action or "remove" in action
    for key in ("file_path", "notebook_path", "path", "source", "destination"):
        if isinstance(name := given.get(key), str) and (path := absolute(state.cwd, name)):
            how = files.MOVE if key == "source" else files.DELETE if removes else files.CHANGE
            computer.write(tool, path, how, state, lambda path=path: _content(computer, path, given, state))  # type: ignore[misc]


def _content(computer: Computer, path: str, given: dict[str, object], state: State) -> str:
    """What the file would hold afterwards."""
    if isinstance(content := given.get("content"), str):
        return content
    text = computer.read(path, state).replace(UNKNOWN, "")
    edits = given.get("edits")
    for edit in edits if isinstance(edits, list) and edits else [given]:
        old, new = (str(edit.get(f"{age}_string", edit.get(f"{age}Text", ""))) for age in ("old", "new"))
        text = text.replace(old, new, -1 if edit.get("replace_all") else 1)
    return text
