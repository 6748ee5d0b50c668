"""harness step"""

from __future__ import annotations

import click

from harness.cli.context import Context
from harness.cli.driving import step


@click.command("step")
@click.argument("name", metavar="[MISSION]", required=False)
@click.pass_obj
def command(context: Context, name: str | None) -> None:
    """Run the gates, merges and clean-up that are due, until an agent can start."""
    context.caller.require("run the gates and the door", "person", "script", "session")
    step(context, context.mission_to_drive(name, jobs_only=True))
