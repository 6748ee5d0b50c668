"""harness approve"""

from __future__ import annotations

import click

from harness.cli.context import Context, say
from harness.door import ledger
from harness.errors import Refused
from harness.mission import approvals, checkpoint, lookup, ownership
from harness.mission.records import Mission, Task
from harness.report import plan


@click.command("approve")
@click.argument("name", metavar="[MISSION|TASK|KEY]", required=False)
@click.option("--waive", metavar="FINDING", help="Let one finding stand. Needs --reason.")
@click.option("--reason", help="Why the finding may stand.")
@click.option("--send-back", metavar="COMMENT", help="Give the task to a fresh worker, with your comment.")
@click.option("--repairs", type=click.IntRange(1, 50), help="Grant the task this many more repairs.")
@click.option("--drop", is_flag=True, help="Give the task up. Its work is kept.")
@click.pass_obj
def command(
    context: Context,
    name: str | None,
    waive: str | None,
    reason: str | None,
    send_back: str | None,
    repairs: int | None,
    drop: bool,
) -> None:
    """Approve a plan or an outside action, or settle a task that waits for a person."""
    project, caller = context.project, context.caller
    caller.require_person("approve")
    choices = sum((waive is not None, send_back is not None, repairs is not None, drop))
    if (
        choices > 1
        or bool(waive) != bool(reason and reason.strip())
        or (send_back is not None and not send_back.strip())
    ):
        raise click.UsageError(
            "Give at most one of: --waive with --reason, --send-back with a comment, --repairs, --drop."
        )
    if name and not choices and (action := project.store.get(ledger.Action, name)):
        say(ledger.approve(project.store, action, caller.name))
        return
    found = context.mission_or_task(name) if name else approvals.the_one_waiting(project.store)
    if isinstance(found, Mission):
        if choices:
            raise click.UsageError(f"That option settles a task. Name one, as in {found.id}/T1.")
        if caller.session and not found.shown:
            approvals.mark_shown(project.store, found)
            raise Refused(
                f"you have not seen this plan yet.\n{plan.render(project, found)}\nApprove again if it is right."
            )
        approvals.approve_plan(project, caller, found)
    elif waive and reason:
        approvals.waive(project, caller, found, waive, reason)
    elif send_back:
        approvals.send_back(project, caller, found, send_back)
    elif repairs:
        approvals.grant(project, caller, found, repairs)
    elif drop:
        approvals.drop(project, caller, found)
    else:
        approvals.approve_task(project, caller, found)
    _conclude(context, project.store.fresh(found))


def _conclude(context: Context, found: Mission | Task) -> None:
    project, session = context.project, context.caller.session
    if isinstance(found, Task):
        say(f"Recorded. {found.ref} is now {found.state}.")
        mission = lookup.mission_of(project.store, found)
    else:
        say(f"Approved {found.id}: {found.title} (hash {found.hash[:8]}).")
        mission = found
    if session:
        ownership.take(project, mission, session)
        say(plan.permission_gaps(project) or "Workers have the permissions that they need, so you can leave.")
    elif mission.state == "running":
        say(f"If nothing is driving it: harness run {mission.id}")
    checkpoint.write(project, mission)
