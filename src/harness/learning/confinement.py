"""Hold a session that writes a solution to that one file, until its turn ends."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from harness.engine.state import ownership
from harness.guard.effects import Effects
from harness.model.records import Mission
from harness.project import Project
from harness.system.errors import BadInput, Refused
from harness.system.record import Json

if TYPE_CHECKING:
    from harness.learning.drafts import Study

_READERS = ("cat", "head", "tail", "grep", "ls", "wc", "cd", "pwd", "echo")
_READING = ("learn", "status", "show", "receipt", "stats", "guidance", "validate")


def _state_file(project: Project, session: str) -> Path:
    """A file, so that the hook can tell that there is none without opening the store."""
    return Path(f"{ownership.marker(project, session)}.learning")


def begin(project: Project, session: str, study: Study, prompt: str) -> None:
    """Hold the session to the study's file. `prompt` is noted now, as the turn may end before any other event."""
    file = _state_file(project, session)
    state = {"mission": study.history.mission.id, "root": str(project.repo.root), "path": str(study.path)}
    if file.exists() and (held := json.loads(file.read_bytes()))["path"] != state["path"]:
        raise Refused(f"this turn writes only {held['path']}.\nFinish that one, and end your turn.")
    file.parent.mkdir(exist_ok=True)
    ownership.marker(project, session).touch()
    if not file.exists():
        file.write_text(json.dumps(state | ({"prompt": prompt} if prompt else {})))


def release(project: Project, session: str) -> None:
    _state_file(project, session).unlink(missing_ok=True)


def _state(project: Project, event: Json) -> Json | None:
    file = _state_file(project, event["session_id"])
    if not file.exists() or event.get("agent_id"):  # it can start no agent, so this one is about other work
        return None
    state: Json = json.loads(file.read_bytes())
    # A turn that the person interrupts has no Stop event, so their next prompt ends the hold.
    if (prompt := event.get("prompt_id")) and state.setdefault("prompt", prompt) != prompt:
        file.unlink(missing_ok=True)
        return None
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(state))
    draft.replace(file)
    return state


def _study(project: Project, state: Json) -> Study:
    from harness.learning.drafts import Study  # noqa: PLC0415 - slow to load, and no agent's call needs it

    mission = project.store.require(Mission, state["mission"])
    return Study(Project(project.repo.at(state["root"])), mission)


def limit(project: Project, event: Json, effects: Effects) -> None:
    """Raise Refused for a call that would change anything but the one file."""
    if not (state := _state(project, event)):
        return
    written = [os.path.realpath(path) for path in effects.writes if not path.startswith("/dev/")]
    if event["tool_name"] == "Bash":
        allowed = not written and all(_reads(list(command.argv)) for command in effects.commands)
    else:
        allowed = event["tool_name"] in ("Write", "Edit", "MultiEdit") and written == [os.path.realpath(state["path"])]
    if not allowed:
        raise Refused(
            f"this turn changes only {state['path']}, with Edit or Write, and runs only what reads.\n"
            "Name any other change as a lesson's target. The person applies it with /harness:compound-apply."
        )
    if written:
        edits = event["tool_input"].get("edits") or [event["tool_input"]]
        text = "\n".join(edit.get("content") or edit.get("new_string") or "" for edit in edits)
        if leak := _study(project, state).redact.first_leak(text):
            raise Refused(f"that text holds a secret, and this file will be committed.\nWrite it as: {leak[1]}")


def _reads(argv: list[str]) -> bool:
    name = Path(argv[0]).name if argv else ""
    return name in _READERS or (name == "harness" and len(argv) > 1 and argv[1] in _READING)


def finish(project: Project, event: Json) -> Json | None:
    """Stop: send the session back once to a file that is not valid, then let it go."""
    if not (state := _state(project, event)):
        return None
    study = _study(project, state)
    study.scrub()
    try:
        told = f"Read {study.checked().file}, then type: /harness:compound-apply {study.file}"
    except (BadInput, Refused) as error:
        if not state.get("nudged"):
            _state_file(project, event["session_id"]).write_text(json.dumps(state | {"nudged": True}))
            return {"decision": "block", "reason": f"The solution is not finished.\n{error}"}
        told = f"The solution is not finished. {error}"
    release(project, event["session_id"])
    return {"systemMessage": f"harness: {told}"}
