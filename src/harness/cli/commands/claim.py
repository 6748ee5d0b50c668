"""harness claim"""

from __future__ import annotations

import click

from harness.cli.context import Context, say
from harness.mission import attempts, briefs


@click.command("claim")
@click.argument("name", metavar="TASK")
@click.pass_obj
def command(context: Context, name: str) -> None:
    """Take a task, prepare its workspace and print its brief."""
    project, task = context.project, context.task(name)
    workspace = attempts.claim(project, context.caller, task)
    say(briefs.for_worker(project, project.store.fresh(task), workspace))
