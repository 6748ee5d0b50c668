"""harness claim"""

from __future__ import annotations

import click

from harness.cli import frequent
from harness.cli.context import Context, say


@click.command("claim")
@click.argument("name", metavar="TASK")
@click.pass_obj
def command(context: Context, name: str) -> None:
    """Take a task, prepare its workspace and print its brief."""
    say(frequent.claim(context, name))
