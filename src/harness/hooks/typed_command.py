"""UserPromptExpansion: a slash command that a person typed runs its CLI command as that person.

The model cannot cause this event for a skill that is hidden from it, except by starting `claude -p`.
"""

from __future__ import annotations

import io
import os
import shlex
from contextlib import redirect_stderr, redirect_stdout

from harness.hooks.events import context, serve
from harness.mission import slash
from harness.record import Json


def handle(event: Json) -> Json | None:
    plugin, _, name = event.get("command_name", "").partition(":")
    if plugin != "harness" or name not in slash.TYPED or event.get("agent_id"):
        return None
    from harness.cli import parser  # noqa: F401  (a broken installation fails here, and blocks nothing)
    from harness.cli.context import Context
    from harness.cli.main import invoke
    from harness.mission import callers

    os.chdir(event["cwd"])
    call, session = Context(), event["session_id"]
    call.prompt = event.get("prompt_id", "")
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"
    call.caller = callers.person(session) if attended else callers.Caller("script", "claude -p", session)
    # A phone or a Mac types curly quotes.
    words = shlex.shlex(event.get("command_args", "").replace("\u201c", '"').replace("\u201d", '"'), posix=True)
    # Only double quotes group words, because an apostrophe in a comment is likelier than a quoted one.
    words.quotes, words.commenters, words.whitespace_split = '"', "", True
    try:
        args = [slash.COMMANDS.get(name, name), *words]
    except ValueError:
        return {"decision": "block", "reason": "harness: a double quote is not closed. Nothing was done."}
    output = io.StringIO()
    with redirect_stdout(output), redirect_stderr(output):
        status = invoke(args, call)
    said = output.getvalue().strip()
    said = slash.forms(said) if attended else said
    if status in (1, 2):
        return {"decision": "block", "reason": said}
    return context(event, f"harness ran `{name}` for the person:\n{said}") | {"systemMessage": said}


def main() -> int:
    return serve(handle)
