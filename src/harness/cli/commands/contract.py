"""harness contract"""

from __future__ import annotations

import os
import shlex
from pathlib import Path

import click

from harness.briefs import evaluator
from harness.cli.context import Context, read_input, say
from harness.system.errors import Refused
from harness.system.record import Json
from harness.system.text import count
from harness.workflows.evaluation import negotiation, terms


@click.command("contract")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--object", "objecting", is_flag=True, help="Record the evaluator's answer, from standard input.")
@click.option("--afresh", is_flag=True, help="Forget the rounds so far. Only a person can.")
@click.pass_obj
def command(context: Context, file: Path, objecting: bool, afresh: bool) -> int:
    """Offer a contract to the evaluator, or see its answer. Exits 0 once the two agree.

    In a session it also exits 0 while the talks go on, since Claude Code shows any other status as an error.
    """
    project, caller = context.project, context.caller
    contract, role = terms.read(context.repo.root, {"contract": file})["contract"], project.config.role(terms.ROLE)
    evaluating = caller.identity is not None and caller.identity.agent_type == role.agent
    if objecting:
        if not evaluating and caller.kind != "person":
            raise Refused(f"only the evaluator answers a contract.\nSee how to ask it: harness contract {file}")
        talks = negotiation.answer(project, contract, *read_input(Path("-")))
        say(f"Recorded: {count(len(talks.rounds[-1]['objections']), 'objection')}.")
        return 0
    if evaluating:
        say(evaluator.for_contract(project, contract, program=False))
        return 0
    caller.require("offer a contract", "person", "script", "session")
    if afresh:
        caller.require_person("start a negotiation afresh")
    talks = negotiation.offer(project, contract, afresh=afresh)
    if talks.offered and role.command:
        talks = negotiation.ask_program(project, contract, evaluator.for_contract(project, contract, program=True))
    if talks.offered:
        path = shlex.quote(os.path.relpath(context.repo.root / talks.id))
        say(f"Start the agent {role.agent} with the prompt: Attack this contract. Run: harness contract {path}")
        say("When it has finished, run this again for its answer.")
        return _not_agreed_yet(context)
    return _conclude(context, contract, talks)


def _not_agreed_yet(context: Context) -> int:
    return 0 if context.caller.session else 1


def _conclude(context: Context, contract: Json, talks: negotiation.Negotiation) -> int:
    objections = negotiation.unsettled(context.project.store, contract)
    if not objections:
        say(f"The evaluator accepts it. Name it in the plan: contract: {talks.id}")
        return 0
    say(f"The evaluator objects:\n{negotiation.listed(objections)}")
    if (left := negotiation.rounds_left(context.project, talks)) > 0:
        say(f"{count(left, 'round')} left. Change the contract, then run this again.")
        return _not_agreed_yet(context)
    say("No round is left, so a person decides. A plan that names this contract shows them these objections.")
    return 3
