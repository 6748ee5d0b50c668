"""harness learn"""

from __future__ import annotations

import click

from harness.cli.context import Context, say
from harness.guard import turns
from harness.learning import confinement
from harness.learning.drafts import Study
from harness.model.records import Mission
from harness.system.errors import Refused
from harness.system.text import count
from harness.workflows.changes.branches import LESSON_PREFIX


@click.command("learn")
@click.argument("name", metavar="[MISSION]", required=False)
@click.option("--evidence", is_flag=True, help="Print the mission's record and a digest of its transcripts.")
@click.option("--check", is_flag=True, help="Check the solution file against the record, and that it can be applied.")
@click.pass_obj
def command(context: Context, name: str | None, evidence: bool, check: bool) -> None:
    """Draft a finished mission's solution file, under docs/solutions/. It changes nothing else."""
    project, caller = context.project, context.caller
    caller.require("draw lessons", "person", "script", "session")
    if evidence and check:
        raise click.UsageError("Give only one of --evidence and --check.")
    mission = context.mission(name) if name else _last_finished(context)
    study = Study(project, mission)
    if evidence:
        say(study.evidence())
    elif check:
        proposals = study.checked().proposals
        say(f"{study.file} is complete, and proposes {count(len(proposals), 'lesson')}.")
        if proposals and caller.session:
            say(f"End your turn. To apply it, the person types: /harness:compound-apply {study.file}")
        elif proposals:
            say(f"Offer it for approval: harness apply {study.file}")
    else:
        if caller.session and study.history.is_over:
            if caller.kind != "session":  # typed, so whatever turn was held is over
                confinement.release(project, caller.session)
            prompt = turns.prompt(project, caller.session) if caller.kind == "session" else context.prompt
            confinement.begin(project, caller.session, study, prompt)
        say(f"{'Drafted' if study.draft() else 'There is already'} {study.path}")
        say(f"Read the evidence: harness learn {mission.id} --evidence")
        say(f"Fill in what is empty, then: harness learn {mission.id} --check")


def _last_finished(context: Context) -> Mission:
    store = context.project.store
    over = [one for one in store.all(Mission) if not one.is_open and not one.source.startswith(LESSON_PREFIX)]
    if not over:
        raise Refused("no mission has ended yet, so there is nothing to learn from.\nSee: harness status")
    return max(over, key=lambda mission: (mission.has_plan or bool(mission.iteration), mission.created))
