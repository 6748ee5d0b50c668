"""harness iterate"""

from __future__ import annotations

import os

import click

from harness.cli import driving
from harness.cli.context import Context, say
from harness.engine.scheduling import schedule
from harness.engine.state import pauses
from harness.model.records import DONE, HoldKind, Mission, TaskState
from harness.project import Project
from harness.report import iteration, status
from harness.system.errors import BadInput
from harness.workflows.changes import iterating


@click.command("iterate")
@click.argument("title", required=False)
@click.option("--plan", default="", help="What you will change and how you will check it. With no TITLE, the new plan.")
@click.option("--trivial", is_flag=True, help="One pause, and made in place, for up to 2 files and 20 lines.")
@click.option("--submit", "summary", metavar="SUMMARY", help="Commit the work. SUMMARY becomes the merge's message.")
@click.pass_obj
def command(context: Context, title: str | None, plan: str, trivial: bool, summary: str | None) -> int:
    """Make one change with the person present. TITLE starts it; with none, it goes on to its next pause."""
    caller = context.caller
    caller.require("make a change with iterate", "person", "script", "session")
    if (title is None and trivial) or (title is not None and (summary is not None or not title.strip())):
        raise click.UsageError('Start with: harness iterate "TITLE" --plan "PLAN". Give --submit with no TITLE.')
    if summary is not None and not summary.strip():
        raise click.UsageError("Say in the summary what the change does.")
    if context.repo.root.name.startswith("iterate-"):
        # The change's own worktree is removed when it merges.
        context.project = Project(context.repo.home())
        os.chdir(context.project.repo.root)
    project = context.project
    mission = (
        iterating.start(project, caller, title, plan, trivial=trivial)
        if title
        else iterating.of_caller(project, caller)
    )
    if mission is None:
        raise BadInput('No change is under way here.\nStart one with: harness iterate "TITLE" --plan "PLAN"')
    if plan.strip() and not title:
        mission = iterating.amend(project, caller, mission, plan)
    mission = iterating.prepare(project, mission)
    if summary is not None:
        mission = iterating.submit(project, mission, summary)
    elif plan.strip() and not title and iterating.task_of(project, mission).state == TaskState.REJECTED:
        say(f"The plan is changed.\n{iteration.how_to_work(project, mission)}")
        return 0
    if mission.is_running:
        mission = driving.step_or_run(context, mission)
    return _conclude(context, mission)


def _conclude(context: Context, mission: Mission) -> int:
    project, in_session = context.project, bool(context.caller.session)
    task = iterating.task_of(project, mission)
    if pause := pauses.current(mission, task):
        if in_session:
            say(f"Paused at {pause}. End your turn: harness shows it to the person, who types /harness:approve.")
            if pause == "review":
                say(iteration.render(project, mission))
        else:
            say(f"{iteration.render(project, mission)}\n{iteration.how_to_go_on(project, mission, in_session=False)}")
        return driving.waiting(context, 3)
    if task.round:
        say(status.of_task(project, task))
    if task.state in (TaskState.READY, TaskState.REJECTED):
        say(iteration.how_to_work(project, mission))
    elif task.state == TaskState.IN_REVIEW:
        for action in schedule.actions(schedule.agenda(project, mission), in_session=in_session):
            say(schedule.describe(action))
        say("When they have finished, run: harness iterate")
        return driving.waiting(context, 1)
    elif task.held_for(HoldKind.DECISION):
        return driving.waiting(context, 3)
    if task.state in (*DONE, TaskState.READY):
        return 0
    return 3 if task.state in (TaskState.HELD, TaskState.FAILED) else 1
