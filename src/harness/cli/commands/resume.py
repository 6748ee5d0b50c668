"""harness resume"""

from __future__ import annotations

import click

from harness.cli.context import Context, say
from harness.mission import checkpoint, control


@click.command("resume")
@click.argument("name", metavar="[MISSION]", required=False)
@click.pass_obj
def command(context: Context, name: str | None) -> None:
    """Take a mission up again, from a stop, a crash or a fault that is now fixed."""
    project, caller = context.project, context.caller
    mission = control.resume(project, caller, context.mission(name))
    say(f"{mission.id} ({mission.title}) is {mission.state}. Checkpoint: {checkpoint.write(project, mission)}")
    if caller.session or mission.state != "running":
        say("\n".join(["Next:", *checkpoint.next_steps(project, mission)]))
    else:
        say(f"Drive it with: harness run {mission.id}")
