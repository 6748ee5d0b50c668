"""harness resume"""

from __future__ import annotations

import math
import re

import click

from harness.agents import budgets
from harness.cli import going_on
from harness.cli.context import Context, say
from harness.engine.scheduling import remaining
from harness.engine.steering import checkpoint, control
from harness.model.records import MissionState

_UNITS = {"k": 1e3, "m": 1e6, "b": 1e9}


def _figure(_: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """As the quote prints it: 40, $1,200 or 80M."""
    if text is None:
        return None
    digits = text.strip().removeprefix("$").casefold()
    digits = re.sub(r",(?=\d{3}(?!\d))", "", digits)
    unit = _UNITS.get(digits[-1:], 1) if option.name == "tokens" else 1
    try:
        value = float(digits[:-1] if unit > 1 else digits) * unit
    except ValueError:
        value = math.nan
    if not 0 < value < 1e15:
        raise click.BadParameter("Give a number above zero, such as 50.")
    return value


@click.command("resume")
@click.argument("name", metavar="[MISSION]", required=False)
@click.option("--dollars", metavar="N", callback=_figure, help="A new cap on the mission's whole cost.")
@click.option("--tokens", metavar="N", callback=_figure, help="A new cap on its tokens, such as 80M.")
@click.option("--hours", metavar="N", callback=_figure, help="A new cap on its working time.")
@click.option("--agents", metavar="N", type=click.IntRange(1), help="A new cap on the agents that it starts in all.")
@click.option("--workers", metavar="N", type=click.IntRange(1, 64), help="How many workers may run at once.")
@click.pass_obj
def command(context: Context, /, name: str | None, **given: float | None) -> None:
    """Take a mission up again, from a stop, a crash, a cap or a fault that is now fixed."""
    project, caller, mission = context.project, context.caller, context.mission(name)
    caps = {cap: value for cap, value in given.items() if value is not None}
    if caps and mission.state != MissionState.COMPLETE:
        control.raise_caps(project, caller, mission, caps)
        say(f"{mission.id} now has a cap of {budgets.listed(caps)}.")
    # Raising a cap in passing must not end the agents of whoever drives the mission.
    if not caps or caller.session or not mission.is_running:
        mission = control.resume(project, caller, mission)
    say(f"{mission.id} ({mission.title}) is {mission.state_in_words}. Checkpoint: {checkpoint.write(project, mission)}")
    if caller.session and mission.is_running:
        going_on.in_session(context, mission)
    elif not mission.is_running:
        say("\n".join(["Next:", *checkpoint.next_steps(project, mission, in_session=bool(caller.session))]))
    elif not control.is_driven(project, mission):
        say(f"Go on with: {remaining.how_to_drive(mission)}")
