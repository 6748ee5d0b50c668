"""harness step"""

from __future__ import annotations

import click

from harness.cli.context import Context, say
from harness.cli.driving import step
from harness.cli.owned_missions import mission_to_drive
from harness.model.records import Task, TaskState


@click.command("step")
@click.argument("name", metavar="[MISSION]", required=False)
@click.pass_obj
def command(context: Context, name: str | None) -> None:
    """Run the gates, merges and clean-up that are due, until an agent can start."""
    context.caller.require("run the gates and the door", "person", "script", "session")
    store, mission = context.project.store, mission_to_drive(context, name, jobs_only=True)
    known = {(task.id, task.round) for task in store.all(Task, mission.id, state=TaskState.IN_REVIEW)}
    step(context, mission)
    waiting = store.all(Task, mission.id, state=TaskState.IN_REVIEW)
    if new := [task.id for task in waiting if (task.id, task.round) not in known]:
        say(f"In review: {', '.join(new)}")
