"""harness claim"""

from __future__ import annotations

import click

from harness.briefs.worker import for_worker
from harness.cli.context import Context, say
from harness.engine.building import claims


@click.command("claim")
@click.argument("name", metavar="TASK")
@click.pass_obj
def command(context: Context, name: str) -> None:
    """Take a task, prepare its workspace and print its brief."""
    project, task = context.project, context.task(name)
    workspace = None
    if task.read_only:
        from harness.workflows.loops import research  # noqa: PLC0415 - loads the gates, and only loops need it

        research.claim(project, context.caller, task)
    else:
        workspace = claims.claim(project, context.caller, task)
    say(for_worker(project, project.store.fresh(task), workspace))
