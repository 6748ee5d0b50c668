"""harness plan"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import Context, read_input, say


@click.command("plan")
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True))
@click.pass_obj
def command(context: Context, file: Path) -> None:
    """Validate a plan and freeze it as a mission. FILE may be - for standard input."""
    from harness.mission import notify, plan
    from harness.report import plan as view

    project, caller = context.project, context.caller
    caller.require("store a plan", "person", "script", "session")
    source, name = read_input(file)
    mission = plan.freeze(project, caller, plan.read(source, name), name)
    notify.flush(project, mission)
    say(view.render(project, mission))
    say(view.how_to_go_on(project, mission, in_session=bool(caller.session)))
