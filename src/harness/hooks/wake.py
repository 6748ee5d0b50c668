"""StopFailure, in the background: after a back-off, wake a lead whose turn died of a transient API error.

Claude Code ignores what an ordinary hook says to this event. One with `asyncRewake` starts a turn by exiting 2.
"""

from __future__ import annotations

import sys
import time

from harness.engine.state import ownership
from harness.engine.steering import checkpoint, stalls
from harness.hooks.events import project_hook
from harness.hooks.stop_failure import can_wake, cause_of
from harness.project import Project
from harness.system.locks import lock
from harness.system.record import Json
from harness.system.text import digest


@project_hook
def main(project: Project, event: Json) -> None:
    session, (cause, reason) = event["session_id"], cause_of(event)
    if not can_wake(event) or not ownership.marker(project, session).exists():
        return
    waits = {}
    # In an outage each agent that dies starts a turn, which fails too. Those must not use up the tries.
    with lock(project.repo.lock_file("wake", digest(session)), wait=False) as alone:
        for mission in ownership.led(project, session) if alone else []:
            stalls.failed(project, mission, cause, reason, wakes=True)
            if (seconds := stalls.next_waking(project, mission, reason)) is None:
                checkpoint.write(project, mission)
            else:
                waits[mission.id] = seconds
        time.sleep(min(waits.values(), default=0))
    # A person, or an agent that finished, may have woken it since.
    quiet = [each for each in ownership.led(project, session) if each.is_running and each.reason]
    if names := ", ".join(mission.id for mission in quiet if mission.id in waits):
        print(
            f"harness: an API error ended your turn. Go on with {names}: do what `harness next` says.", file=sys.stderr
        )
        sys.exit(2)
