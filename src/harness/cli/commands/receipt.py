"""harness receipt"""

from __future__ import annotations

import click

from harness.cli.context import Context, say, say_json
from harness.engine.state import lookup
from harness.engine.state.history import History
from harness.model.records import Mission, Task
from harness.report import receipt
from harness.system.text import each_text, plain


@click.command("receipt")
@click.argument("name", metavar="[MISSION|COMMIT]", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@click.pass_obj
def command(context: Context, name: str | None, as_json: bool) -> None:
    """Print a mission's full record: its contract, agents, cost, findings, approvals and every transition."""
    facts = each_text(receipt.facts(History(context.project, _named(context, name))), plain)
    if as_json:
        say_json(facts)
    else:
        say(receipt.render(facts))


def _named(context: Context, name: str | None) -> Mission:
    store = context.project.store
    if name and not store.get(Mission, name) and (commit := context.repo.resolve(f"{name}^{{commit}}")):
        for task in store.all(Task, merged=commit):
            return lookup.mission_of(store, task)
    return context.mission(name)
