"""harness merge"""

from __future__ import annotations

import click

from harness.cli import driving
from harness.cli.context import Context, say
from harness.errors import Refused
from harness.mission import branches, lookup, schedule
from harness.mission.records import JUDGING, Mission, Task
from harness.report import status


@click.command("merge")
@click.argument("name", metavar="[TASK]", required=False)
@click.option("-m", "--message", help="First commit the change in hand, on a new branch if this is the protected one.")
@click.option("--dry-run", is_flag=True, help="Run the gates and reviews on the change in hand, and merge nothing.")
@click.pass_obj
def command(context: Context, name: str | None, message: str | None, dry_run: bool) -> int:
    """Take a task, or else the current branch, through the gates and the door."""
    project, caller = context.project, context.caller
    caller.require("merge", "person", "script", "session")
    if sum((name is not None, message is not None, dry_run)) > 1:
        raise click.UsageError("Give only one of TASK, --message and --dry-run.")
    if caller.name == "harness:reviewer" and not dry_run:
        raise Refused("a reviewer cannot merge.\nReview the change with: harness merge --dry-run")
    if name:
        task = context.task(name)
        if task.state not in (*JUDGING, "approved", "held", "merged"):
            raise Refused(f"{task.id} cannot merge, because it is {task.state}.\nSee why: harness status {task.ref}")
        mission = driving.step(context, lookup.mission_of(project.store, task))
    else:
        home = branches.commit_change(project, message) if message is not None else ""
        mission, task = branches.offer(project, caller, lands=not dry_run, home=home)
        mission = driving.step(context, mission) if caller.session else driving.run(context, mission)
    return _conclude(context, mission, project.store.fresh(task))


def _conclude(context: Context, mission: Mission, task: Task) -> int:
    say(status.of_task(context.project, task))
    if task.state == "merged" or (task.state == "approved" and not mission.lands):
        return 0
    if task.state == "in_review":
        say("Not finished: it awaits review.")
        agenda = schedule.agenda(context.project, mission, only=task.id)
        for action in schedule.actions(agenda, in_session=bool(context.caller.session)):
            say(schedule.describe(action))
    return 3 if task.state == "held" else 1
