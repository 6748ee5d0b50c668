"""SessionEnd: the session's agents end with it, at no cost to their tasks."""

from __future__ import annotations

from pathlib import Path

from harness.agents import transcript
from harness.engine.building import api_failures
from harness.engine.scheduling import schedule
from harness.engine.state import handovers, ownership
from harness.engine.steering import checkpoint, sessions, stalls
from harness.hooks.events import host_pid, project_hook, read_meters
from harness.hooks.session_start import cleared_session
from harness.project import Project
from harness.system.record import Json


@project_hook
def main(project: Project, event: Json) -> None:
    session = event["session_id"]
    ownership.planning(project, session).unlink(missing_ok=True)
    if event.get("reason") not in ("clear", "resume"):  # after those the same process goes on
        handovers.withdraw(project, host_pid())
    if not read_meters(project, event):
        return
    missions = ownership.owned(project, session)
    if event.get("reason") == "clear":
        sessions.renamed(project, session, cleared_session())
    else:
        sessions.ended(project, session)
        _leave(project, event)
    for mission in missions:
        checkpoint.write(project, mission)
    ownership.marker(project, session).unlink(missing_ok=True)


def _leave(project: Project, event: Json) -> None:
    """`claude -p` does not wait for StopFailure, so an API error is also read from the transcript."""
    for mission in ownership.led(project, event["session_id"]):
        if error := transcript.ending(Path(event["transcript_path"])).error:
            stalls.failed(project, mission, *api_failures.of_last_word(error), wakes=False)
        elif (agenda := schedule.agenda(project, mission)).starts or agenda.jobs or agenda.busy:
            stalls.note(project, mission, stalls.ENDED)
