"""harness run"""

from __future__ import annotations

import click

from harness.cli.context import Context, say
from harness.cli.driving import exit_status, run
from harness.engine.state.history import History
from harness.model.records import MissionState
from harness.report import status


@click.command("run")
@click.argument("name", metavar="[MISSION]", required=False)
@click.pass_obj
def command(context: Context, name: str | None) -> int:
    """Drive a mission with nobody present. Exits 0 only when it is complete."""
    context.caller.require("start an unattended run", "person", "script", instead="Follow `harness next` instead.")
    mission = run(context, context.mission(name))
    say(status.of_mission(context.project, mission))
    # Once it has begun, the status says this.
    if mission.state == MissionState.STOPPED and not History(context.project, mission).begun:
        say(f"Take it up again with: harness resume {mission.id}")
    return exit_status(context, mission)
