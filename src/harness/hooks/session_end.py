"""SessionEnd: the session's agents end with it, at no cost to their tasks."""

from __future__ import annotations

from harness.hooks.events import read_meters, serve_project
from harness.hooks.session_start import cleared_session
from harness.mission import checkpoint, ownership, sessions
from harness.project import Project
from harness.record import Json


def handle(project: Project, event: Json) -> None:
    session = event["session_id"]
    if not read_meters(project, event):
        return
    missions = ownership.owned(project, session)
    if event.get("reason") == "clear":
        sessions.renamed(project, session, cleared_session())
    else:
        sessions.ended(project, session)
    for mission in missions:
        checkpoint.write(project, mission)
    ownership.marker(project, session).unlink(missing_ok=True)


def main() -> int:
    return serve_project(handle)
