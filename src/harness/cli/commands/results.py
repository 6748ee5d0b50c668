"""harness results"""

from __future__ import annotations

import click

from harness.cli.context import Context, say, say_json
from harness.engine.state import lookup
from harness.model.records import Mission
from harness.system.errors import BadInput
from harness.workflows.loops import results


@click.command("results")
@click.argument("names", metavar="[MISSION|TASK...]", nargs=-1)
@click.option("--page", type=click.IntRange(1), default=1, help="Long lists come in pages.")
@click.option("--json", "as_json", is_flag=True, help="Print them all as JSON.")
@click.pass_obj
def command(context: Context, names: tuple[str, ...], page: int, as_json: bool) -> None:
    """Print what read-only tasks found, verified and without duplicates. For a mission, what its last ones found."""
    store = context.project.store
    named = [context.mission_or_task(name) for name in names] or [_likeliest(context)]
    tasks = [task for each in named for task in (results.last(store, each.id) if isinstance(each, Mission) else [each])]
    if not tasks or not all(map(results.has_results, tasks)):
        raise BadInput("Only a read-only task has results: one with an `output`.\nSee the tasks: harness status")
    joined = results.join(store, tasks)
    if as_json:
        say_json(vars(joined))
        return
    unverified = len(tasks) == 1 and tasks[0].read_only and not tasks[0].is_merged
    lines = results.numbered(store, tasks[0]) if unverified else results.with_refuted(joined)
    lines[1:1] = results.held_up(store, tasks)
    say(results.page(lines, page, tasks))


def _likeliest(context: Context) -> Mission:
    """Only a plan has results."""
    plans = (each for each in lookup.missions(context.project.store, context.caller) if each.is_plan)
    return next(plans, None) or context.mission(None)
