"""harness merge"""

from __future__ import annotations

import click

from harness.cli import driving, pull_requests
from harness.cli.context import Context, say, tell
from harness.engine.scheduling import schedule, slash_commands
from harness.engine.state import lookup
from harness.model.records import HANDED_IN, HoldKind, Mission, Task, TaskState
from harness.report import status
from harness.system.errors import Refused
from harness.system.text import at_most, count, one_line
from harness.workflows.changes import branches, iterating
from harness.workflows.loops import afterwards

MAX_LISTED = 30


@click.command("merge")
@click.argument("name", metavar="[TASK|MISSION]", required=False)
@click.option("-m", "--message", help="First commit what is staged, or with nothing staged every change.")
@click.option("--dry-run", is_flag=True, help="Run the gates and reviews on the change in hand, and merge nothing.")
@click.option("--pr", "number", type=click.IntRange(1), help="Merge this pull request.")
@click.pass_obj
def command(context: Context, name: str | None, message: str | None, dry_run: bool, number: int | None) -> int:
    """Take a task, or else the current branch, through the gates and the door."""
    project, caller = context.project, context.caller
    caller.require("merge", "person", "script", "session")
    if sum((name is not None, message is not None, dry_run, number is not None)) > 1:
        raise click.UsageError("Give only one of TASK, --message, --dry-run and --pr.")
    if caller.name == "harness:reviewer" and not dry_run:
        raise Refused("a reviewer cannot merge.\nReview the change with: harness merge --dry-run")
    goes_out = bool(number or project.config.pull_requests) and not dry_run
    if goes_out and message is None:
        if out := pull_requests.meant(context, name, number):
            return _conclude(context, lookup.mission_of(project.store, out), pull_requests.merge_task(context, out))
        if number:
            pull_requests.merge_number(context, number)
            return 0
    if name:
        if project.store.get(Mission, name):
            raise Refused(f"{name} has no open pull request to merge.\nSee where it stands: harness status {name}")
        task = context.task(name)
        if task.state not in (*HANDED_IN, TaskState.HELD, TaskState.MERGED):
            raise Refused(f"{task.id} cannot merge, because it is {task.state}.\nSee why: harness status {task.ref}")
        mission = lookup.mission_of(project.store, task)
        drive = driving.step_or_run if mission.is_branch and caller.session else driving.step
        mission = drive(context, mission)
    else:
        iterating.refuse_shortcut(project, caller)
        if message is not None:
            before = project.repo.branch()
            _list(branches.commit_chosen(project, message))
            if (now := project.repo.branch()) != before:
                tell(f"This checkout is now on the branch {now}. It goes back to {before} when the change has merged.")
        mission, task = branches.offer(project, caller, lands=not dry_run)
        mission = driving.step_or_run(context, mission)
    task = project.store.fresh(task)
    if goes_out and task.held_for(HoldKind.MERGE):
        task = pull_requests.merge_task(context, task)
    return _conclude(context, mission, task)


def _list(done: branches.Committed) -> None:
    for verb, names in (("Committed", done.names), ("Left out", done.left)):
        if names:
            tell(f"{verb} {count(len(names), 'file')}:")
        for name in at_most(names, MAX_LISTED):
            tell(f"  {one_line(name)}")


def _conclude(context: Context, mission: Mission, task: Task) -> int:
    report = status.of_task(context.project, task)
    say(slash_commands.forms(report) if context.caller.session and task.state == TaskState.HELD else report)
    if task.is_merged and mission.home and context.repo.at(mission.home).branch() == mission.target:
        say(f"This checkout is back on {mission.target}, with the change as {task.merged[:8]}. Nothing was pushed.")
    for line in afterwards.steps(context.project, context.project.store.fresh(mission)):
        say(line)
    if task.is_merged or (task.state == TaskState.APPROVED and not mission.lands):
        return 0
    if task.state == TaskState.IN_REVIEW:
        say("Nothing is wrong so far. It has not merged, because it awaits review.")
        agenda = schedule.agenda(context.project, mission, only=task.id)
        for action in schedule.actions(agenda, in_session=bool(context.caller.session)):
            say(schedule.describe(action))
        say(f"When they have finished, run: harness merge {task.ref if mission.lands else '--dry-run'}")
        return driving.waiting(context, 1)
    if task.held_for(HoldKind.DECISION):
        if context.caller.kind == "session":
            say("It has not merged: it waits for the person. Give them the question and its command.")
        return driving.waiting(context, 3)
    if task.state == TaskState.REJECTED and not mission.lands:
        return driving.waiting(context, 1)  # a review that finds something has done its job
    return 3 if task.state == TaskState.HELD else 1
