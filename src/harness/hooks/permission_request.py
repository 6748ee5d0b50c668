"""PermissionRequest: answer at once for a mission's agents, so that none waits at a dialog.

Claude Code asks only about what its own rules leave open. A `deny` rule never gets here, and an `ask` rule does.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from harness.agents import refusals, transcript
from harness.agents.callers import Caller
from harness.cli.crashes import explain
from harness.engine.state import ownership
from harness.engine.steering import control, sessions
from harness.guard import tools
from harness.guard.permits.answer import permit_for_own_work, permit_of
from harness.guard.permits.denial import Denied
from harness.hooks.events import caller_of, project_hook, project_if_valid
from harness.project import Project
from harness.system.errors import HarnessError
from harness.system.record import Json
from harness.system.text import one_line

MAX_REASONS = 5
_ATTENDED = ("harness:pilot",)  # it works with the person present
_PLANNING = {"guidance", "plan", "status", "validate"}
_EDITS = ("Edit", "Write")
_QUESTIONS = ("AskUserQuestion", "ExitPlanMode")


@project_hook
def main(project: Project, event: Json) -> Json | None:
    caller = _answered_for(project, event)
    if caller is None:
        is_routine = _is_planning(project, event) or _is_routine_own_work(project, event)
        return _decision(behavior="allow") if is_routine else None
    denials, summary = _judge(project, caller, event)
    if not denials and _comes_from_a_rule(event):
        denials = [Denied(f"the user's own settings say to ask before `{_call(event)}`, and nobody is there.")]
    if not denials:
        return _decision(behavior="allow")
    if _person_is_there(event):
        _record_dialog(project, event)
        return None
    distinct = list({denial.reason: denial for denial in denials}.values())[:MAX_REASONS]
    if caller.agent:
        for denial in distinct:
            refusals.record(project, caller.agent, denial.reason, denial.rule)
    reasons = "\n".join(denial.reason for denial in distinct)
    return _decision(behavior="deny", message=f"Refused: {reasons}\nNo part of this call ran.\n{summary}".strip())


def is_allowed(event: Json) -> bool:
    """For PreToolUse in `dontAsk` mode, where Claude Code refuses what it would have asked about."""
    project = project_if_valid(event)
    caller = _answered_for(project, event) if project else None
    return bool(project and caller and not _judge(project, caller, event)[0])


def note_refusal(event: Json, reason: str) -> None:
    """For PreToolUse: the team's own rule has refused a call, which a task may be unable to do without."""
    project = project_if_valid(event)
    if project and (agent := caller_of(project, event).agent):
        refusals.record(project, agent, reason, "")


def _answered_for(project: Project, event: Json) -> Caller | None:
    """The caller, if it is a mission's agent or its lead."""
    if _is_main_thread(event):
        return caller_of(project, event) if _leads(project, event["session_id"]) else None
    caller = caller_of(project, event)
    return caller if caller.agent or _is_yet_to_claim(project, caller, event) else None


def _is_planning(project: Project, event: Json) -> bool:
    """Whether it is a command that /harness:mission prescribes, in a session where a person typed that.

    The skill's own permission ends with its turn, and Claude Code asks anyway about braces and quotes in a plan.
    """
    if not _is_main_thread(event) or event["tool_name"] != "Bash" or _comes_from_a_rule(event):
        return False
    if not ownership.planning(project, event["session_id"]).exists():
        return False
    commands = [command.argv[1:] for command in tools.effects_of(event).commands if command.name == "harness"]
    # PreToolUse has put the caller's token first.
    verbs = {next(iter(words[2:] if words[:1] == ["--as"] else words), "") for words in map(list, commands)}
    return bool(verbs) and verbs <= _PLANNING and not _judge(project, caller_of(project, event), event)[0]


def _is_routine_own_work(project: Project, event: Json) -> bool:
    """Whether it is a command that a worker could run, in a change or a loop that the session works on itself.

    A loop goes on with nobody there. So it may also run the commands and edit the files that its contract names.
    """
    tool = event["tool_name"]
    if not _is_main_thread(event) or tool not in ("Bash", *_EDITS) or _comes_from_a_rule(event):
        return False
    if tool in _EDITS and event.get("permission_mode") == "plan":
        return False
    from harness.workflows.changes import iterating  # noqa: PLC0415 - slow to load, and no agent's call needs it
    from harness.workflows.loops import solo  # noqa: PLC0415

    for mission in ownership.owned(project, event["session_id"]):
        folder = Path(mission.source) if mission.is_loop else iterating.folder(project, mission)
        if folder and mission.is_running and (mission.is_loop or (mission.iteration and tool == "Bash")):
            checks = solo.acceptance_commands(project, mission) if mission.is_loop else []
            permit = permit_for_own_work(project, mission, folder, checks)
            return not permit.denials(tool, event["tool_input"], event["cwd"])
    return False


def _judge(project: Project, caller: Caller, event: Json) -> tuple[list[Denied], str]:
    """What is wrong with the call, and what the caller may do."""
    try:
        permit = permit_of(project, caller, _transcript(event).with_suffix(""))
        return permit.denials(event["tool_name"], event["tool_input"], event["cwd"]), permit.summary
    except HarnessError as error:
        return [Denied(str(error))], ""
    except Exception as error:  # no answer would be a dialog, at which the mission would wait all night
        return [Denied(f"harness could not judge this call. {explain(error)}")], ""


def _person_is_there(event: Json) -> bool:
    """The lead's session is also the person's, who can answer in a turn that they began."""
    if not _is_main_thread(event):
        return False
    return event["tool_name"] in _QUESTIONS or not transcript.was_woken(_transcript(event))


def _record_dialog(project: Project, event: Json) -> None:
    """A lead starts no agent while its session shows a dialog."""
    for mission in ownership.led(project, event["session_id"]):
        if mission.is_running:
            project.store.log("dialog", mission.id, call=_call(event))


def _call(event: Json) -> str:
    return one_line(str(event["tool_input"].get("command") or event["tool_name"]), 120)


def _is_main_thread(event: Json) -> bool:
    return not (event.get("agent_id") or os.environ.get("HARNESS_TOKEN"))


def _transcript(event: Json) -> Path:
    return Path(event.get("transcript_path") or "/nowhere.jsonl")


def _is_yet_to_claim(project: Project, caller: Caller, event: Json) -> bool:
    """Whether it is an agent in one of harness's roles that holds no task so far."""
    kind = str(event.get("agent_type"))
    if kind.startswith("harness:"):
        return kind not in _ATTENDED
    # The team's own agent in one of the roles, before its first harness command. The person may start it too.
    started = sessions.of_session(project, event["session_id"])
    return caller.kind != "session" and any(agent.host_id in ("", event["agent_id"]) for agent in started)


def _leads(project: Project, session: str) -> bool:
    """Whether a mission is running whose agents this session starts."""
    led = ownership.led(project, session)
    return any(mission.is_running and not control.is_driven(project, mission) for mission in led)


def _comes_from_a_rule(event: Json) -> bool:
    """For an `ask` rule that is in no file, Claude Code suggests no way to allow the call.

    It also suggests none for some compound commands, so this tells only for a plain one.
    """
    command = str(event["tool_input"].get("command", ""))
    return "permission_suggestions" not in event and not re.search(r"[;&|()<>$`\n]", command)


def _decision(**decision: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}
