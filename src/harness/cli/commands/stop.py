"""harness stop"""

from __future__ import annotations

import click

from harness.cli.context import Context, say
from harness.mission import checkpoint, control, remaining


@click.command("stop")
@click.argument("name", metavar="[MISSION]", required=False)
@click.pass_obj
def command(context: Context, name: str | None) -> None:
    """Stop a mission. Nothing more starts or merges, and all work is kept."""
    mission = control.stop(context.project, context.caller, context.mission(name))
    say(f"{mission.id} is {mission.state}. Checkpoint: {checkpoint.write(context.project, mission)}")
    if mission.state == "stopped":
        say(f"Take it up again with: {remaining.how_to_resume(context.project, mission.id)}")
