"""Talk to one `claude -p` process in stream-json. It gets no prompt until harness's hooks have answered in it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from harness.system import process
from harness.system.record import Json
from harness.workspaces.provision import Site

FLAGS = ("--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose")
# What the SessionStart hook prints in a process that harness started.
HOOKS_ARE_LIVE = "harness guards this session"
HOOKS_ARE_OFF = (
    "harness's hooks do not run in `claude -p`, so an agent would work with no guard. Remove `disableAllHooks` and "
    "`allowManagedHooksOnly` from Claude Code's user, project and managed settings, then run: harness doctor"
)
EXIT_SECONDS = 2
_HELLO = {"type": "control_request", "request_id": "hello", "request": {"subtype": "initialize"}}


@dataclass
class Outcome:
    unguarded: bool = False  # it started, and the hooks did not answer
    guarded: bool = False
    result: Json | None = None
    status: int = 0
    errors: str = ""
    timed_out: bool = False


def run(
    argv: Sequence[str],
    site: Site,
    timeout: float,
    prompt: Callable[[], str],
    *,
    answering: Callable[[], None] = lambda: None,
    is_done: Callable[[], bool] = lambda: False,
) -> Outcome:
    """An empty prompt only tries the start. `answering` is called whenever the model begins an answer."""
    outcome = Outcome()
    with process.piped(argv, cwd=site.path, env=site.env, timeout=timeout) as child:
        messages = _messages(child)
        child.send(json.dumps(_HELLO))
        started, outcome.guarded = _start(messages)
        outcome.unguarded = started and not outcome.guarded
        if outcome.guarded and (text := prompt()):
            child.send(json.dumps({"type": "user", "message": {"role": "user", "content": text}}))
        child.close_input()
        for message in messages:
            if message.get("type") == "stream_event" and message["event"].get("type") == "message_start":
                answering()
            elif message.get("type") == "result":
                outcome.result = message
                if is_done():
                    break  # a server that it left in the background would keep it alive
        outcome.status = child.wait(EXIT_SECONDS) or 0
        outcome.errors, outcome.timed_out = child.errors(), child.expired.is_set()
    return outcome


def _start(messages: Iterator[Json]) -> tuple[bool, bool]:
    """Whether it became ready for a prompt, and whether harness's hook answered on the way."""
    ready, guarded, hooks_running = False, False, 0
    for message in messages:
        ready = ready or message.get("type") == "control_response"
        if message.get("subtype") == "hook_started":
            hooks_running += 1
        elif message.get("subtype") == "hook_response":
            hooks_running -= 1
            guarded = guarded or HOOKS_ARE_LIVE in message.get("stdout", "")
        if ready and (guarded or hooks_running <= 0):
            return True, guarded
    return False, False


def _messages(child: process.Piped) -> Iterator[Json]:
    for line in child.lines():
        try:
            message = json.loads(line)
        except ValueError:
            continue  # a wrapper around `claude` may print lines of its own
        if isinstance(message, dict):
            yield message
