"""harness submit"""

from __future__ import annotations

import click

from harness.cli.context import Context, say
from harness.mission import attempts


@click.command("submit")
@click.argument("name", metavar="TASK")
@click.pass_obj
def command(context: Context, name: str) -> None:
    """Hand the workspace's commit to the gates."""
    task = attempts.submit(context.project, context.caller, context.task(name))
    say(f"{task.id} is submitted at {task.commit[:8]}. Your part is done; the gates take it from here.")
