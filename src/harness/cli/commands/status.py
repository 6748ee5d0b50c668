"""harness status"""

from __future__ import annotations

import click

from harness.cli.context import Context, say, say_json
from harness.mission import lookup
from harness.mission.records import OPEN, Mission, Task
from harness.report import status


@click.command("status")
@click.argument("name", metavar="[MISSION|TASK]", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the mission as JSON.")
@click.pass_obj
def command(context: Context, name: str | None, as_json: bool) -> None:
    """Show a mission, or one task's report."""
    project = context.project
    if not name and not project.store.count(Mission):
        if as_json:
            say_json({"mission": None, "tasks": []})
        else:
            say("No mission yet. Start one with /harness:mission, or: harness plan FILE")
        return
    found = context.mission_or_task(name) if name else context.mission(None)
    if as_json:
        say_json(status.as_json(project, lookup.mission_of(project.store, found) if isinstance(found, Task) else found))
    elif isinstance(found, Task):
        say(status.of_task(project, found))
    else:
        say(status.of_mission(project, found))
        for other in project.store.all(Mission):
            if other.state in OPEN and other.id != found.id:
                say(f"Also open: {other.id} ({other.title}), {other.state}")
