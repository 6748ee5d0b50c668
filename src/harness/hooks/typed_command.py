"""UserPromptExpansion: a slash command that a person typed runs its CLI command as that person.

The model cannot cause this event for a skill that is hidden from it, except by starting `claude -p`.
"""

from __future__ import annotations

import io
import os
import shlex
from contextlib import redirect_stderr, redirect_stdout

from harness.agents import callers
from harness.cli.context import Context
from harness.cli.main import invoke
from harness.engine.scheduling import slash_commands, waiting
from harness.hooks import repeating
from harness.hooks.events import context, host_pid, is_attended, project_if_valid, serve
from harness.model.records import Mission
from harness.system.record import Json


def handle(event: Json) -> Json | None:
    plugin, _, name = event.get("command_name", "").partition(":")
    if plugin != "harness" or name not in (*slash_commands.TYPED, "status", "mission") or event.get("agent_id"):
        return None
    os.chdir(event["cwd"])
    if name == "mission":
        from harness.hooks import new_mission  # noqa: PLC0415 - slow to load, and no other command needs it

        return new_mission.begin(event)
    # Asked first, because handing a mission over removes the session's variables from this process.
    in_app = repeating.is_needed()
    try:
        words = _words(event.get("command_args", ""))
    except ValueError:
        return _refusal(event, "harness: a double quote is not closed. Nothing was done.", in_app=in_app)
    call, session = Context(), event["session_id"]
    if name == "status":
        # The model can schedule this one, so it does not run as the person.
        call.caller = callers.Caller("session", "session", session)
        return _status(call, words) if is_attended() and not in_app else None
    call.prompt = event.get("prompt_id", "")
    if is_attended():
        call.caller, call.host = callers.person(session), host_pid()
    else:
        call.caller = callers.Caller("script", "claude -p", session)
    project = project_if_valid(event) if name == "approve" else None
    if project:
        repeating.withdraw_unseen(project)
    status, said = _run([slash_commands.COMMANDS.get(name, name), *words], call)
    said = slash_commands.forms(said) if call.caller.kind == "person" else said
    if status in (1, 2) and project and in_app:
        return context(event, f"Nothing was approved, so do nothing else. {repeating.request(project, event, said)}")
    if status in (1, 2):
        return _refusal(event, said, in_app=in_app)
    if call.host and not call.needs_model:
        return _through_the_model(event, said) if in_app else _without_a_request(said)
    return context(event, f"harness ran `{name}` for the person:\n{said}") | {"systemMessage": said}


def _words(arguments: str) -> list[str]:
    # A phone or a Mac types curly quotes.
    words = shlex.shlex(arguments.replace("\u201c", '"').replace("\u201d", '"'), posix=True)
    # Only double quotes group words, because an apostrophe in a comment is likelier than a quoted one.
    words.quotes, words.commenters, words.whitespace_split = '"', "", True
    return list(words)


def _run(args: list[str], call: Context) -> tuple[int, str]:
    output = io.StringIO()
    with redirect_stdout(output), redirect_stderr(output):
        status = invoke(args, call)
    return status, output.getvalue().strip()


def _status(call: Context, words: list[str]) -> Json | None:
    """Anything but the name of a mission or a task is a question, which the model answers."""
    if len(words) > 1 or any(word.startswith("-") for word in words):
        return None
    failed, said = _run(["status", *words], call)
    if failed:
        return None
    if not words and call.project.store.count(Mission):
        mission = call.mission(None)
        if not mission.is_open or waiting.of_mission(call.project, mission):
            said += f"\n\nThe report: {_run(['report', mission.id], call)[1]}"
    return _without_a_request(slash_commands.forms(said))


def _refusal(event: Json, said: str, *, in_app: bool) -> Json:
    if in_app:
        return _through_the_model(event, f"That was not done.\n{said}")
    return {"decision": "block", "reason": said}


def _through_the_model(event: Json, said: str) -> Json:
    """Otherwise the person might type a command in an editor, and see no answer at all."""
    request = (
        "This app does not show harness's answer. Give it to the person as written, run nothing, and end your turn."
    )
    return context(event, f"{request}\n\n{said}") | {"systemMessage": said}


def _without_a_request(said: str) -> Json:
    """Claude Code shows this to the person now, and to the model with the next prompt."""
    return {"continue": False, "stopReason": f"harness has answered.\n{said}"}


def main() -> int:
    return serve(handle)
