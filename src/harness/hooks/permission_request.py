"""PermissionRequest: answer at once for a mission's agents, so that none waits at a dialog.

Claude Code asks only about what its own rules leave open. A `deny` rule never gets here, and an `ask` rule does.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from harness.errors import HarnessError
from harness.guard.permits.answer import permit_of
from harness.guard.permits.denial import Denied
from harness.hooks.events import serve_project
from harness.mission import callers, control, ownership, refusals, sessions, transcript
from harness.mission.callers import Caller
from harness.project import Project
from harness.record import Json
from harness.text import one_line

MAX_REASONS = 5
# These talk with the person, whichever agent they are.
_ATTENDED = ("harness:pilot",)
_QUESTIONS = ("AskUserQuestion", "ExitPlanMode")


def handle(project: Project, event: Json) -> Json | None:
    caller = _caller(project, event)
    is_agent = _is_missions_agent(project, caller, event)
    if not is_agent and not _leads(project, event):
        return None
    path = Path(event.get("transcript_path") or "/nowhere.jsonl")
    try:
        permit = permit_of(project, caller, path.with_suffix(""))
        denials = permit.denials(event["tool_name"], event["tool_input"], event["cwd"])
    except HarnessError as error:
        return _decision(behavior="deny", message=f"{error.label}: {error}") if is_agent else None
    if not denials and _comes_from_a_rule(event):
        call = one_line(str(event["tool_input"].get("command") or event["tool_name"]), 120)
        denials = [Denied(f"the user's own settings say to ask before `{call}`, and nobody is there.")]
    if not denials:
        return _decision(behavior="allow")
    # The lead's session is also the person's. In a turn that they began, they are there to answer.
    if not is_agent and (event["tool_name"] in _QUESTIONS or not transcript.was_woken(path)):
        return None
    distinct = list({denial.reason: denial for denial in denials}.values())[:MAX_REASONS]
    if caller.agent:
        for denial in distinct:
            refusals.record(project, caller.agent, denial.reason, denial.rule)
    reasons = "\n".join(denial.reason for denial in distinct)
    return _decision(behavior="deny", message=f"Refused: {reasons}\nNo part of this call ran.\n{permit.summary}")


def _caller(project: Project, event: Json) -> Caller:
    if token := os.environ.get("HARNESS_TOKEN"):
        return callers.identify(project, token)
    host = (event["session_id"], event.get("agent_id", ""), event.get("agent_type", ""))
    return callers.of_identity(project, callers.of_host_agent(project.store, *host))


def _is_missions_agent(project: Project, caller: Caller, event: Json) -> bool:
    if caller.agent or os.environ.get("HARNESS_TOKEN"):
        return True
    if not event.get("agent_id"):
        return False
    kind = str(event.get("agent_type"))
    if kind.startswith("harness:"):
        return kind not in _ATTENDED
    # The team's own agent in one of the roles, before its first harness command. The person may start it too.
    started = sessions.of_session(project, event["session_id"])
    return caller.kind != "session" and any(agent.host_id in ("", event["agent_id"]) for agent in started)


def _leads(project: Project, event: Json) -> bool:
    """Whether it is a session's main thread, and a mission is running that only it drives."""
    if event.get("agent_id"):
        return False
    led = ownership.led(project, event["session_id"])
    return any(mission.state == "running" and not control.is_running(project, mission) for mission in led)


def _comes_from_a_rule(event: Json) -> bool:
    """For an `ask` rule that is in no file, Claude Code suggests no way to allow the call.

    It also suggests none for some compound commands, so this tells only for a plain one.
    """
    command = str(event["tool_input"].get("command", ""))
    return "permission_suggestions" not in event and not re.search(r"[;&|()<>$`\n]", command)


def _decision(**decision: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


def main() -> int:
    return serve_project(handle)
