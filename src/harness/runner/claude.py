"""Run one agent with `claude -p`, and say why it ended."""

from __future__ import annotations

import json
import os
import shutil

from harness import permissions, process
from harness.errors import BadInput
from harness.mission import lookup
from harness.mission.loops import limits
from harness.mission.records import VERIFICATION, Agent, Json
from harness.mission.schedule import Start
from harness.places import plugin_root
from harness.project import Project
from harness.provision import Site
from harness.text import one_line, tail


def program() -> str:
    name = os.environ.get("HARNESS_CLAUDE") or "claude"
    if found := shutil.which(name):
        return os.path.abspath(found)
    raise BadInput(f"Cannot find the program `{name}`.\nInstall Claude Code, or give its path in HARNESS_CLAUDE.")


def run(project: Project, agent: Agent, start: Start, site: Site) -> tuple[str, str]:
    """The cause and the reason for `agents.end`, which ignores them if the agent delivered."""
    role = start.role
    # An untrusted folder's own settings are ignored under -p, so the rules go as flags.
    writes = not (start.gate or start.task.read_only)
    allowed = permissions.rules(project.config) if writes else [permissions.HARNESS]
    limited = lookup.mission_of(project.store, start.task).limits if start.gate in ("", VERIFICATION) else {}
    settings = limits.settings(limited, allowed, project.repo.at(site.path) if writes else None)
    argv = [
        program(),
        "--print",
        "--output-format=json",
        f"--plugin-dir={plugin_root()}",
        f"--agent={role.agent}",
        f"--permission-mode={'acceptEdits' if writes and 'write' not in limited else 'manual'}",
        "--permission-prompts=none",
        f"--settings={json.dumps(settings)}",
        *limits.flags(limited),
        *([f"--model={role.model}"] if role.model else []),
    ]
    done = process.run(argv, cwd=site.path, env=site.env, timeout=role.timeout, stdin=start.prompt, split=True)
    if done.timed_out:
        return "own", f"It was ended after {role.timeout:g} seconds."
    result = _result(done.output)
    if result is None:
        return "start", f"Claude Code exited {done.status} with no result.\n{tail(done.output + done.errors, 1000)}"
    usage = {key: result.get(key) for key in ("total_cost_usd", "modelUsage", "session_id")}
    project.store.log("usage", agent.mission, agent.task, agent=agent.id, **usage)
    return _ending(result)


def _result(output: str) -> Json | None:
    try:
        found = json.loads(output)
    except ValueError:
        return None
    # With `verbose` in the user's settings, the output is every message rather than the last.
    result = found[-1] if isinstance(found, list) and found else found
    return result if isinstance(result, dict) else None


def _ending(result: Json) -> tuple[str, str]:
    said = one_line(str(result.get("result", "")), 600)
    if result.get("terminal_reason") == "api_error":  # its subtype says success
        return "start", f"The model's API failed: {said}"
    if denials := result.get("permission_denials"):
        calls = [denial["tool_input"].get("command", denial["tool_name"]) for denial in denials]
        return "permission", f"It was refused: {one_line('; '.join(calls))}. If that is needed, add it to `allow`."
    return "own", said
