"""harness show"""

from __future__ import annotations

import os
import shlex

import click

from harness.cli.context import Context, say, tell
from harness.engine.judging import reading
from harness.system.text import paged

PAGE_SIZE = 25000


@click.command("show")
@click.argument("name", metavar="TASK")
@click.argument("files", nargs=-1)
@click.option("--diff", is_flag=True, help="Print the files' changes rather than their content.")
@click.option("--before", is_flag=True, help="Print the files as they were before the change.")
@click.option("--grep", "pattern", help="Search the commit, or only FILES, for an extended regular expression.")
@click.option("--page", type=click.IntRange(min=1), help="Which part of a long answer. Agents get the first.")
@click.pass_obj
def command(
    context: Context, name: str, files: tuple[str, ...], diff: bool, before: bool, pattern: str | None, page: int | None
) -> None:
    """Print the task's diff, or FILES as they are in the commit that is judged or researched."""
    project, task = context.project, context.task(name)
    if pattern is not None:
        say(reading.search(project, task, pattern, *files))
        return
    if diff or not files:
        text = reading.diff(project, *reading.span(project, task), *files)
    else:
        text = "\n\n".join(
            f"{path}\n{reading.file(project, context.caller, task, path, before=before)}" for path in files
        )
    more = ""
    if page or os.environ.get("CLAUDECODE"):
        again = ["harness", "show", task.ref, *files]
        if diff:
            again.append("--diff")
        if before:
            again.append("--before")
        text, more = paged(text.split("\n"), PAGE_SIZE, page or 1, shlex.join(again))
    say(text)
    if more:
        tell(more)  # where a pipe does not hide it
