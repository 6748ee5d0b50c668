"""harness off"""

from __future__ import annotations

import re
import time

import click

from harness.cli.context import Context, say
from harness.guard import policy

_LONGEST = 24 * 60


def _minutes(_context: click.Context, _parameter: click.Parameter, text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,4}) ?(m|min|h|)", text.strip().lower())
    minutes = int(match[1]) * (60 if match[2] == "h" else 1) if match else -1
    if not 0 <= minutes <= _LONGEST:
        raise click.BadParameter("give minutes or hours first, such as 15m or 2h, up to 24h.")
    return minutes


@click.command("off")
@click.argument("minutes", metavar="[DURATION]", default="15m", callback=_minutes)
@click.argument("reason", nargs=-1)
@click.pass_obj
def command(context: Context, minutes: int, reason: tuple[str, ...]) -> None:
    """Switch the guard off in this repository for a while (default 15m). `harness off 0` switches it on again."""
    project, caller = context.project, context.caller
    branch = project.config.branch
    caller.require_person("switch the guard off")
    until = int(time.time()) + 60 * minutes
    project.store.log("guard_off", by=caller.name, minutes=minutes, until=until, reason=" ".join(reason))
    (project.repo.common / policy.PAUSE).write_text(f"{until}\n")
    if pause := policy.pause(str(project.repo.common)):
        say(f"The guard is {pause}: agents here can change {branch}.")
        say("Switch it on again with: harness off 0")
    else:
        say("The guard is on.")
