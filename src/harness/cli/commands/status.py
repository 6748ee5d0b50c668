"""harness status"""

from __future__ import annotations

import sys

import click

from harness.cli import frequent
from harness.cli.context import Context, say, say_json
from harness.engine.scheduling import waiting
from harness.engine.state import lookup
from harness.guard import strays
from harness.model.records import OPEN, Mission, Task, TaskState, require_whole
from harness.report import board, status, status_line, terminal
from harness.system.errors import BadInput
from harness.system.text import one_line


@click.command("status")
@click.argument("name", metavar="[MISSION|TASK]", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the mission as JSON.")
@click.option("--watch", is_flag=True, help="Keep it up to date until the mission ends.")
@click.option("--line", is_flag=True, help="Print one line for a status line, or nothing if no mission is open.")
@click.option("--dismiss", is_flag=True, help="Clear the notices of moves that did not pass the gates.")
@click.pass_obj
def command(context: Context, name: str | None, as_json: bool, watch: bool, line: bool, dismiss: bool) -> None:
    """Show a mission, or one task's report."""
    if as_json + watch + line > 1:
        raise click.UsageError("Give only one of --json, --watch and --line.")
    if line:
        _show_line(context)
        return
    project = context.project
    if dismiss:
        context.caller.require_person("dismiss a notice")
        strays.dismiss(project, context.caller.name)
    if as_json:
        say_json(frequent.status(context, name))
        return
    for notice in strays.notices(project):
        say(f"{notice}\n")
    if not name and not project.store.count(Mission):
        require_whole(project.store)
        say("No mission yet. Start one with /harness:mission, or: harness plan FILE")
        for wait in waiting.of_actions(project):
            say(board.as_text([[], *board.question(wait)]))
        return
    found = context.mission_or_task(name) if name else context.mission(None)
    mission = lookup.mission_of(project.store, found) if isinstance(found, Task) else found
    if isinstance(found, Task) and not watch:
        say(status.of_task(project, found))
    else:
        _show(context, mission, watch)


def _show_line(context: Context) -> None:
    try:
        state = context.repo.state
    except BadInput:
        return  # a status line is drawn in every folder
    if state.exists() and (text := status_line.of_open_missions(context.project)):
        say(text)


def _show(context: Context, mission: Mission, watch: bool) -> None:
    project = context.project
    if watch or sys.stdout.isatty():
        (terminal.watch if watch else terminal.show)(project, mission)
    else:
        say(status.of_mission(project, mission))
    for other in project.store.all(Mission):
        if other.state in OPEN and other.id != mission.id:
            held = len(project.store.all(Task, other.id, state=TaskState.HELD))
            state = f"{held} waiting for you" if held else other.state.replace("_", " ")
            say(f"Also open: {other.id} ({one_line(other.title, 40)}), {state}")
