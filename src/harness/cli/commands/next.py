"""harness next"""

from __future__ import annotations

import click

from harness.cli.context import Context, say, say_json
from harness.cli.owned_missions import mission_to_drive
from harness.engine.scheduling import schedule


@click.command("next")
@click.argument("name", metavar="[MISSION]", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the actions as JSON.")
@click.pass_obj
def command(context: Context, name: str | None, as_json: bool) -> None:
    """Say what can happen now: start an agent, step, wait or ask a person."""
    mission = mission_to_drive(context, name)
    actions = schedule.actions(schedule.agenda(context.project, mission), in_session=bool(context.caller.session))
    if as_json:
        say_json({"actions": actions})
    else:
        say("\n".join(map(schedule.describe, actions)) or f"Nothing: {mission.id} is {mission.state}.")
