"""harness stop"""

from __future__ import annotations

import click

from harness.cli.context import Context, say
from harness.driver.handing_over import await_stop
from harness.engine.scheduling import remaining
from harness.engine.steering import checkpoint, control
from harness.model.records import MissionState


@click.command("stop")
@click.argument("name", metavar="[MISSION]", required=False)
@click.pass_obj
def command(context: Context, name: str | None) -> None:
    """Stop a mission. Nothing more starts or merges, and all work is kept."""
    mission = context.mission(name)
    has_subagents = bool(mission.owner) and not control.is_driven(context.project, mission)
    mission = control.stop(context.project, context.caller, mission)
    if context.host and not has_subagents:
        await_stop(context.project, mission)
        context.needs_model = False
    say(f"{mission.id} is {mission.state}. Checkpoint: {checkpoint.write(context.project, mission)}")
    if mission.state == MissionState.STOPPED:
        say(f"Take it up again with: {remaining.how_to_resume(context.project, mission.id)}")
