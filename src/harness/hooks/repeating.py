"""Show a text through the model, where Claude Code does not display what a hook says.

Only the terminal is known to display it. In the desktop app and in editors the model is asked to repeat the text, and
code compares its message. Until they match, the text waits in a file, and nothing in it counts as seen.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from harness.engine.steering import showing
from harness.hooks.events import is_attended
from harness.project import Project
from harness.system.record import Json


def is_needed() -> bool:
    return is_attended() and os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") != "cli"


def request(project: Project, event: Json, text: str) -> str:
    """Note that the person has yet to see `text`, and return what to tell the model."""
    file = _file(project, event)
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as waiting:
        waiting.write(f"{text}\n")
    return (
        "This app does not show harness's messages, and the person can approve only what they have seen. End your "
        "turn with the text below in one code block, whole and word for word: harness compares it. If it is cut "
        f"short here, read it from {file}\n\n{file.read_text(encoding='utf-8')}"
    )


def check(project: Project, event: Json) -> None:
    """At the end of a turn, take the text as seen if the model's last message holds it."""
    file, said = _file(project, event), event.get("last_assistant_message") or ""
    if file.exists() and _letters(file.read_text(encoding="utf-8")) in _letters(said):
        file.unlink(missing_ok=True)


def withdraw_unseen(project: Project) -> None:
    """Before an approval: if any text was not repeated, whatever waits for a yes has to be shown again."""
    if files := list(_folder(project).glob("*")):
        showing.mark_all_unshown(project.store)
    for file in files:
        file.unlink(missing_ok=True)


def _letters(text: str) -> str:
    return re.sub(r"[\s`]", "", text)


def _folder(project: Project) -> Path:
    return project.repo.state / "unseen"


def _file(project: Project, event: Json) -> Path:
    return _folder(project) / Path(event["session_id"]).name
