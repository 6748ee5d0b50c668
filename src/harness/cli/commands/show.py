"""harness show"""

from __future__ import annotations

import click

from harness.cli.context import Context, say
from harness.mission import reading


@click.command("show")
@click.argument("name", metavar="TASK")
@click.argument("files", nargs=-1)
@click.option("--diff", is_flag=True, help="Print the files' changes rather than their content.")
@click.option("--before", is_flag=True, help="Print the files as they were before the change.")
@click.option("--grep", "pattern", help="Search the commit for an extended regular expression.")
@click.pass_obj
def command(context: Context, name: str, files: tuple[str, ...], diff: bool, before: bool, pattern: str | None) -> None:
    """Print the task's diff, or FILES as they are in the commit under judgement."""
    project, task = context.project, context.task(name)
    if pattern is not None:
        text = reading.search(project, task, pattern, *files)
    elif diff or not files:
        text = reading.diff(project, *reading.span(project, task), *files)
    else:
        text = "\n\n".join(
            f"{path}\n{reading.file(project, context.caller, task, path, before=before)}" for path in files
        )
    say(text)
