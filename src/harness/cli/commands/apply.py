"""harness apply"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli import driving
from harness.cli.context import Context, read_input, say
from harness.engine.judging import reading
from harness.engine.state import remote_target
from harness.knowledge.citations import Tree
from harness.learning import applying
from harness.report import status
from harness.validation import from_root


@click.command("apply")
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@click.option("--lesson", "only", metavar="ID", multiple=True, help="Apply only this lesson. May be repeated.")
@click.option(
    "--shorter",
    metavar="DRAFT",
    type=click.Path(path_type=Path, allow_dash=True),
    help="FILE is an instruction file, and DRAFT (or - for standard input) says the same in fewer tokens.",
)
@click.pass_obj
def command(context: Context, file: Path, only: tuple[str, ...], shorter: Path | None) -> int:
    """Patch the targets of a solution FILE's lessons on a branch, and offer it at the door for a person to approve."""
    project, caller = context.project, context.caller
    caller.require("apply a lesson", "person", "script", "session")
    if only and shorter:
        raise click.UsageError("Give only one of --lesson and --shorter.")
    remote_target.prepare(project)
    tip, name = project.config.tip(project.repo), from_root(Tree(project.repo), file)
    if shorter:
        change = applying.of_cut(project, tip, name, *read_input(shorter))
    else:
        change = applying.of_lessons(project, tip, name, only)
    mission, task = applying.offer(project, caller, tip, change)
    mission = driving.step_or_run(context, mission)
    patched = [path for path in change.files if shorter or path != name]
    say(f"{change.why}\n\n{reading.diff(project, tip, task.commit, *patched)}\n")
    say(status.of_task(project, project.store.fresh(task)))
    exit_status = driving.exit_status(context, mission)
    return driving.waiting(context, exit_status) if exit_status == 3 else exit_status
