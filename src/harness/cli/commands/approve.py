"""harness approve"""

from __future__ import annotations

import shlex

import click

from harness.cli import driving, going_on
from harness.cli.context import Context, say
from harness.door import ledger
from harness.engine.judging import baseline
from harness.engine.scheduling import remaining
from harness.engine.state import lookup, ownership, pauses
from harness.engine.steering import approvals, checkpoint, lifecycle, showing
from harness.model import decisions
from harness.model.records import JUDGING, Mission, MissionState, Stage, Task, TaskState
from harness.project import Project
from harness.report import board, iteration, loop, plan
from harness.system import claude_settings
from harness.system.errors import HarnessError, Refused
from harness.system.text import count, one_line
from harness.workflows.changes import branches, iterating
from harness.workflows.plans import amending, own_config


@click.command("approve")
@click.argument("name", metavar="[MISSION|TASK|KEY]", required=False)
@click.option("--waive", metavar="FINDING", help="Let one finding stand. Needs --reason.")
@click.option("--reason", help="Why, for the record.")
@click.option("--send-back", metavar="COMMENT", help="Give the task to a fresh worker, with your comment.")
@click.option("--repairs", type=click.IntRange(1, 50), help="Grant the task this many more repairs.")
@click.option("--drop", is_flag=True, help="Give the task up. Its work is kept.")
@click.option("--merged", is_flag=True, help="Go on as if a task that you took off the branch were still there.")
@click.option("--at", "seen", metavar="COMMIT", help="Answer only if the task still holds this commit.")
@click.pass_obj
def command(
    context: Context,
    name: str | None,
    waive: str | None,
    reason: str | None,
    send_back: str | None,
    repairs: int | None,
    drop: bool,
    merged: bool,
    seen: str | None,
) -> None:
    """Approve a plan or an outside action, or settle a task that waits for a person."""
    project, caller = context.project, context.caller
    caller.require_person("approve")
    choices = sum((waive is not None, send_back is not None, repairs is not None, drop, merged))
    reason = (reason or "").strip()
    if choices > 1:
        raise click.UsageError("Give only one of --waive, --send-back, --repairs, --drop and --merged.")
    if waive is not None and not (waive and reason):
        raise click.UsageError('A waiver names a finding and says why: --waive F1a2b3c --reason "why"')
    if (send_back is not None and not send_back.strip()) or (reason and (send_back or repairs)):
        raise click.UsageError('Tell the next worker what to change with: --send-back "your comment"')
    if name and not choices and (action := project.store.get(ledger.Action, name)):
        say(ledger.approve(project.store, action, caller.name))
        return
    found = _meant(context, name, settling=bool(choices), drop=drop)
    if not choices:
        _require_pause_shown(context, found)
    if seen is not None and isinstance(found, Task):
        if len(seen) < 7:
            raise click.UsageError("Give --at the first 7 or more characters of a commit.")
        approvals.require_commit(found, seen.lower())
    if isinstance(found, Mission) and found.amendment and drop:
        amending.reject(project, found, caller.name)
        say(f"The amendment is dropped, and {found.id} keeps its plan.")
        return
    if isinstance(found, Mission):
        if choices or seen is not None:
            raise click.UsageError(f"That option settles a task. Name one, as in {found.id}/T1.")
        _approve_plan(context, found)
        found = project.store.fresh(found)
        say(f"Approved {found.id}: {found.title} (hash {found.hash[:8]}).")
        if found.is_plan and (apart := loop.processes(project, lookup.current_plan(project.store, found))):
            say(apart)
    elif merged:
        approvals.count_as_merged(project, caller, found, reason)
        say(f"Recorded. {found.ref} counts as merged.")
    else:
        say(f"Recorded. {found.ref} {_settle(context, found, waive, reason, send_back, repairs, drop)}.")
    _conclude(context, project.store.fresh(found))


def _meant(context: Context, name: str | None, *, settling: bool, drop: bool) -> Mission | Task:
    """A change that is made with the person present can be dropped at any time, and under any of its names."""
    project = context.project
    found: Mission | Task | None
    try:
        found = context.mission_or_task(name) if name else approvals.the_one_waiting(project.store, settling=settling)
    except Refused:
        found = iterating.of_caller(project, context.caller) if drop and not name else None
        if found is None:
            raise
    return iterating.task_of(project, found) if drop and isinstance(found, Mission) and found.iteration else found


def _require_pause_shown(context: Context, found: Mission | Task) -> None:
    project, mission, session = context.project, context.mission_of(found), context.caller.session
    if not (session and mission.iteration and pauses.current(mission, iterating.task_of(project, mission))):
        return
    if not mission.shown or mission.owner not in ("", session):
        ownership.take(project, mission, session)
        showing.mark_shown(project.store, mission)
        shown = plan.render(project, mission)
        raise Refused(f"you have not seen this in this conversation.\n{shown}\nApprove again if it is right.")


def _approve_plan(context: Context, mission: Mission) -> None:
    project = context.project
    awaited = mission.state == MissionState.AWAITING_APPROVAL or mission.amendment
    if not awaited and (waits := board.as_text(board.what_waits(project, mission))):
        raise Refused(f"{mission.id} is {mission.state_in_words}, so its plan awaits no approval.\n{waits}")
    if context.caller.session and not decisions.of_plan(mission).shown:
        showing.mark_shown(project.store, mission)
        raise Refused(
            f"you have not seen this plan yet.\n{plan.render(project, mission)}\nApprove again if it is right."
        )
    if mission.amendment:
        amending.approve(project, mission, context.caller.name)
    else:
        if awaited and mission.is_plan:
            own_config.adopt(project, mission, lookup.current_plan(project.store, mission))
        approvals.approve_plan(project, context.caller, mission)


def _settle(
    context: Context,
    found: Task,
    waive: str | None,
    reason: str,
    send_back: str | None,
    repairs: int | None,
    drop: bool,
) -> str:
    """Returns what became of the task."""
    project, caller = context.project, context.caller
    mission = lookup.mission_of(project.store, found)
    if send_back:
        approvals.send_back(project, caller, found, send_back)
        return "is sent back with your comment, which spends no repair"
    if repairs:
        approvals.grant(project, caller, found, repairs)
        still = ", and is still held" if project.store.fresh(found).state == TaskState.HELD else ""
        return f"has {count(repairs, 'more repair')}{still}"
    if waive:
        approvals.waive(project, caller, found, waive, reason)
    elif drop:
        approvals.drop(project, caller, found, reason)
        branches.go_home(project, mission)
    else:
        approvals.approve_task(project, caller, found, reason)
        pause = pauses.current(mission, found)
        iterating.passed(project, mission, pause)
        if pause == "summary":
            return "goes on to merge"
    state = project.store.fresh(found).state
    if state in JUDGING:
        return "goes on to the gates and reviews that it has not passed yet"
    return "still needs a repair" if state == TaskState.REJECTED else f"is now {state}"


def _conclude(context: Context, found: Mission | Task) -> None:
    project, session = context.project, context.caller.session
    mission = context.mission_of(found)
    if mission.iteration and isinstance(found, Task) and found.state == TaskState.DROPPED:
        _close_dropped(context, mission, found)
        return
    waits = board.as_text(board.what_waits(project, mission))
    pause = remaining.coming_pause(project, mission.id) if mission.is_running and mission.is_plan else ""
    if not mission.is_running:
        stopped = mission.state == MissionState.STOPPED
        again = f" Take it up again with: {remaining.how_to_resume(project, mission.id)}" if stopped else ""
        say(f"{mission.id} is {mission.state_in_words}.{again}")
        context.needs_model = not mission.is_plan
    elif mission.iteration or mission.is_loop:
        ownership.take(project, mission, session or mission.owner)
        if context.host and mission.iteration and isinstance(found, Mission):
            say(_with_folder(project, mission))
            return
        say(f"Go on with: {_way_out(context, mission)}{remaining.how_to_drive(mission)}")
    elif session:
        going_on.in_session(context, mission)
        # A lesson or a plain branch has no workers.
        if reasons := baseline.reasons_to_stay(project.store, mission):
            say("Do not leave yet. " + "\n".join(reasons))
        elif mission.is_plan and not (waits or pause):
            say("You can leave.")
            tasks = project.store.all(Task, mission.id, state=TaskState.WAITING)
            if asks := ", ".join(task.id for task in tasks if task.stage in (Stage.ASK, Stage.FIRST_SLICE)):
                say(f"It may stop to ask you at: {one_line(asks)}")
    else:
        say(f"If nothing is driving it: harness run {mission.id}")
    for text in filter(None, [pause, waits]):
        say(text)
    checkpoint.write(project, mission)


def _way_out(context: Context, mission: Mission) -> str:
    """A change's worktree goes when it merges. A shell that is left in it fails, and so would the command seem to."""
    project = context.project
    if mission.iteration and not mission.home and iterating.folder(project, mission) == project.repo.root:
        return f"cd {shlex.quote(str(project.repo.home().root))} && "
    return ""


def _with_folder(project: Project, mission: Mission) -> str:
    """Making the folder now saves the model a request. But `setup` must not leave the Bash sandbox for a hook."""
    if claude_settings.is_sandboxed(project.repo):
        return "Go on with: harness iterate"
    try:
        return iteration.how_to_work(project, iterating.prepare(project, project.store.fresh(mission)))
    except HarnessError as error:
        return f"{error}\nGo on with: harness iterate"


def _close_dropped(context: Context, mission: Mission, task: Task) -> None:
    project = context.project
    if mission.is_running:
        driving.step(context, mission)  # which keeps what the worktree holds, and removes it
    elif mission.is_open:
        lifecycle.complete(project.store, mission)
    kept = checkpoint.kept_work(project, mission, [task])
    if task.commit and not kept:
        kept = [f"git worktree add --detach ../restored-{mission.id} {task.commit[:12]}"]
    if kept:
        say(f"Its work is kept. To get it back: {kept[0].removeprefix(f'{task.id}: ')}")
    if mission.home and branches.in_hand(Project(project.repo.at(mission.home))):
        say(f"What was not committed is still in {mission.home}.")
    say("The next change can start.")
    context.needs_model = False
