"""harness submit"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import Context, read_input, say
from harness.engine.building import attempts
from harness.system.text import count


@click.command("submit")
@click.argument("name", metavar="TASK")
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True), required=False)
@click.pass_obj
def command(context: Context, name: str, file: Path | None) -> None:
    """Hand the workspace's commit to the gates, or a read-only task's results from FILE or standard input."""
    task = context.task(name)
    if task.read_only:
        from harness.workflows.loops import research  # noqa: PLC0415 - loads the gates, and only loops need it

        found = research.submit(context.project, context.caller, task, *read_input(file or Path("-")))
        say(f"{task.id} is submitted with {count(len(found), 'result')}. Your part is done.")
        return
    if file:
        raise click.UsageError(f"{task.id} submits its workspace's commit. Give no FILE.")
    task = attempts.submit(context.project, context.caller, task)
    say(f"{task.id} is submitted at {task.commit[:8]}. Your part is done; the gates take it from here.")
