"""harness evaluate"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli import driving
from harness.cli.context import Context, say
from harness.engine.scheduling import schedule
from harness.model.records import TaskState
from harness.report import status
from harness.system.errors import BadInput
from harness.workflows.changes import branches
from harness.workflows.evaluation import judging, terms


@click.command("evaluate")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, exists=True))
@click.pass_obj
def command(context: Context, paths: tuple[Path, ...]) -> int:
    """Have the evaluator judge this checkout, and merge nothing.

    PATHS are a contract (.md), a rubric (.yaml), or a folder that holds CONTRACT.md or rubric.yaml.
    """
    project, caller = context.project, context.caller
    caller.require("start an evaluation", "person", "script", "session")
    inside = [path / name for path in paths for name in ("CONTRACT.md", "rubric.yaml")]
    found = [path for path in (*paths, *inside) if path.is_file()]
    files = {"contract" if path.suffix.lower() == ".md" else "rubric": path for path in found}
    if not found or len(files) < len(found):
        raise BadInput(
            "Give one contract, one rubric, or one of each.\nWrite them with /harness:contract and /harness:criteria."
        )
    whole = terms.of_whole(terms.read(context.repo.root, files))
    mission, task = judging.trial(project, caller, whole, branches.left_out(project))
    mission = driving.step_or_run(context, mission)
    task = project.store.fresh(task)
    if task.state == TaskState.IN_REVIEW:
        for action in schedule.actions(schedule.agenda(project, mission), in_session=bool(caller.session)):
            say(schedule.describe(action))
        say(f"When it has finished: harness step {mission.id} && harness status {task.ref}")
    else:
        say(status.of_task(project, task))
    return {TaskState.APPROVED: 0, TaskState.HELD: 3}.get(task.state, 1)
