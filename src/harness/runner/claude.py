"""Run one agent with `claude -p`, and say why it ended."""

from __future__ import annotations

import json
import os
import shutil
import uuid

from harness import permissions, process
from harness.errors import BadInput
from harness.mission import budgets, lookup, metering, setbacks, spend, transcript
from harness.mission.loops import limits
from harness.mission.records import VERIFICATION, Agent
from harness.mission.schedule import Start
from harness.places import claude_name, plugin_root
from harness.project import Project
from harness.provision import Site
from harness.record import Json
from harness.text import one_line, tail


def program() -> str:
    name = claude_name()
    if found := shutil.which(name):
        return os.path.abspath(found)
    raise BadInput(f"Cannot find the program `{name}`.\nInstall Claude Code, or give its path in HARNESS_CLAUDE.")


def run(project: Project, agent: Agent, start: Start, site: Site) -> tuple[str, str]:
    """The cause and the reason for `agents.end`, which ignores them if the agent delivered."""
    role, session = start.role, str(uuid.uuid4())
    # An untrusted folder's own settings are ignored under -p, so the rules go as flags.
    writes = not (start.gate or start.task.read_only)
    allowed = permissions.rules(project.config) if writes else [permissions.HARNESS]
    limited = lookup.mission_of(project.store, start.task).limits if start.gate in ("", VERIFICATION) else {}
    if obstacle := limits.obstacle(limited):
        raise BadInput(obstacle)
    settings = limits.settings(limited, allowed, project.repo.at(site.path), writes=writes)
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
        f"--session-id={session}",
        f"--max-budget-usd={_backstop(project, agent):.2f}",
        *([f"--model={role.model}"] if role.model else []),
        *([f"--effort={role.options['effort']}"] if "effort" in role.options else []),
    ]
    result = None
    try:
        done = process.run(argv, cwd=site.path, env=site.env, timeout=role.timeout, stdin=start.prompt, split=True)
        result = _result(done.output)
    finally:
        cause, reason = _account_for(project, agent, session, result)
    if done.timed_out:
        return "own", f"It was ended after {role.timeout:g} seconds."
    if result is None:
        return "start", f"Claude Code exited {done.status} with no result.\n{tail(done.output + done.errors, 1000)}"
    if cause == "account":  # the transcript has the error's name, and the result only its status
        return cause, reason
    return _ending(result) or (cause, reason or one_line(str(result.get("result", "")), 600))


def _backstop(project: Project, agent: Agent) -> float:
    """The hooks end an agent soon after a cap. This one holds even where they cannot read its transcript."""
    account = budgets.account(project.store, agent.mission)
    cap = budgets.caps(project.config, account)["dollars"]
    return max(0, cap - account.dollars) + max(1, cap / 10)


def _account_for(project: Project, agent: Agent, session: str, result: Json | None) -> tuple[str, str]:
    """Record what it used, which only its transcript tells if it was killed. Returns the ending that shows there."""
    store = project.store
    for file in transcript.home().glob(f"*/{session}.jsonl"):
        metering.read_child(store, agent, file)
    ending = setbacks.of_transcript(project, agent)
    if result is not None:
        spend.record(store, agent, {key: result.get(key) for key in ("total_cost_usd", "modelUsage", "session_id")})
    return ending


def _result(output: str) -> Json | None:
    try:
        found = json.loads(output)
    except ValueError:
        return None
    # With `verbose` in the user's settings, the output is every message rather than the last.
    result = found[-1] if isinstance(found, list) and found else found
    return result if isinstance(result, dict) else None


def _ending(result: Json) -> tuple[str, str] | None:
    if result.get("terminal_reason") == "budget_exhausted":
        return "cap", ""
    if result.get("terminal_reason") != "api_error":  # whose subtype says success
        return None
    cause, reason = setbacks.of_api_error(str(result.get("result", "")), status=result.get("api_error_status"))
    # A request that is refused before any answer holds nothing of the worker's.
    return "start" if cause == "own" and not result.get("modelUsage") else cause, reason
