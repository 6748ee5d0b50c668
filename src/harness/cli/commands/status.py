"""harness status"""

from __future__ import annotations

import click

from harness.cli.context import Context, say, say_json
from harness.engine.state.mission_ids import require_whole
from harness.guard import strays
from harness.model.records import Mission
from harness.report import status_json, status_line
from harness.system.errors import BadInput
from harness.system.record import Json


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
    if dismiss and not line:
        context.caller.require_person("dismiss a notice")
        strays.dismiss(context.project, context.caller.name)
    if as_json:
        say_json(_as_json(context, name))
    elif line:
        _show_line(context)
    else:
        from harness.cli import status_text  # noqa: PLC0415 - loads most of harness, and the others run on every turn

        status_text.show(context, name, watch)


def _show_line(context: Context) -> None:
    try:
        state = context.repo.state
    except BadInput:
        return  # a status line is drawn in every folder
    if state.exists() and (text := status_line.of_open_missions(context.project)):
        say(text)


def _as_json(context: Context, name: str | None) -> Json:
    project = context.project
    moves = [vars(move) for move in strays.recent(project)]
    guard = {"unexplained_moves": moves} if moves else {}
    if not name and not project.store.count(Mission):
        require_whole(project.store)
        return {"mission": None, "tasks": [], **guard}
    mission = context.mission_of(context.mission_or_task(name or None))
    return status_json.of_mission(project, mission) | guard
