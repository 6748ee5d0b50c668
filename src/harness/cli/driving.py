"""What `step`, `run` and `merge` share: start a driver and print what happens."""

from __future__ import annotations

import time

from harness.cli.context import Context, say, tell
from harness.driver import handing_over, unattended
from harness.driver.drive import Driver
from harness.engine.scheduling import schedule
from harness.engine.steering import control
from harness.model.records import HoldKind, Mission, MissionState
from harness.report import progress
from harness.system.store import Event


def step(context: Context, mission: Mission) -> Mission:
    in_session = bool(context.caller.session)
    control.retry(context.project, mission, HoldKind.CHECKOUT)
    return Driver(context.project, mission, lambda start: in_session and start.role.runs_apart, _tell_outcome).drive()


def run(context: Context, mission: Mission) -> Mission:
    began = time.time()

    def watch(event: Event) -> None:
        if line := progress.live_line(event):
            minutes, seconds = divmod(max(0, int(event.at - began)), 60)
            tell(f"{minutes:02}:{seconds:02} {line}")

    return unattended.run(context.project, mission, watch)


def step_or_run(context: Context, mission: Mission) -> Mission:
    """Harness starts the reviewers and waits for them. A session in which it cannot starts them itself."""
    project = context.project
    if not context.caller.session:
        return run(context, mission)
    mission = step(context, mission)
    if schedule.agenda(project, mission).starts and handing_over.can_start_reviewers(project, mission):
        return Driver(project, mission, lambda _: True, _tell_outcome).drive()
    return mission


def waiting(context: Context, status: int) -> int:
    """The exit status of work that waits for a person or a review. Claude Code shows any but 0 as an error."""
    return 0 if context.caller.kind == "session" else status


def _tell_outcome(event: Event) -> None:
    if line := progress.digest_line(event):
        say(line)


def exit_status(context: Context, mission: Mission) -> int:
    if mission.state == MissionState.COMPLETE:
        return 0
    return 3 if schedule.agenda(context.project, mission).asks else 1
