"""harness note"""

from __future__ import annotations

import click

from harness.cli.context import Context, tell
from harness.engine.building import attempts


@click.command("note")
@click.argument("name", metavar="TASK")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.pass_obj
def command(context: Context, name: str, words: tuple[str, ...]) -> None:
    """Record a decision or a discovery for the next attempt and for the tasks that follow."""
    attempts.note(context.project, context.caller, context.task(name), " ".join(words))
    tell("Noted.")
