"""harness act"""

from __future__ import annotations

import re
import time
from dataclasses import replace

import click

from harness.cli.context import Context, say, tell
from harness.door import commands, ledger
from harness.engine.state import lookup as missions
from harness.model.records import Mission, Task
from harness.system.errors import BadInput
from harness.system.text import one_line
from harness.workflows.loops import afterwards

EXIT_STATUS = {"done": 0, "unknown": 3, "requested": 3}


@click.command("act")
@click.argument("key", required=False)
@click.argument("argv", metavar="[-- COMMAND...]", nargs=-1)
@click.option("--lookup", default="", metavar="LINE", help="A shell line that prints yes if it happened, or no.")
@click.option("--timeout", type=click.FloatRange(0, 86400, min_open=True), help="In seconds. An hour by default.")
@click.option("--happened/--did-not-happen", default=None, help="Settle an unknown result, as a person.")
@click.pass_obj
def command(
    context: Context, key: str | None, argv: tuple[str, ...], lookup: str, timeout: float | None, happened: bool | None
) -> int:
    """Publish, deploy, delete or send something: with approval, and at most once for each KEY.

    With only KEY, show that action, and look its result up if it is unknown. With nothing, list the ledger.
    """
    project, caller = context.project, context.caller
    if happened is not None and (argv or not key):
        raise click.UsageError("Give --happened or --did-not-happen with a KEY and no command.")
    if not key:
        rows = [f"{action.state:10}{action.id}  {one_line(action.what, 80)}" for action in ledger.entries(project)]
        say("\n".join(rows) or "The ledger is empty.")
        return 0
    caller.require("take an outside action", "person", "script", "session")
    if argv:
        _check_key(context, key)
        about = next((found.id for found in missions.missions(project.store, caller) if found.is_open), "")
        if (loop := afterwards.owner(project, key)) and caller.kind != "person":
            afterwards.refuse_early(project, loop, key)
        by, began = caller.name if caller.kind == "person" else "", time.time()
        wanted = ledger.Action(id=key, what="", about=loop.id if loop else about, lookup=lookup, by=by)
        wanted.shown, wanted.session = not caller.session, caller.session
        action = commands.perform(project, wanted, argv, timeout or commands.SECONDS)
        tell(f"{key} is done. {action.detail}".strip() if action.began >= began else f"{key} was already done.")
        return 0
    if happened is not None:
        caller.require("settle an unknown result", "person", instead="A person does that in a terminal.")
        ledger.resolve(project, key, caller.name, happened=happened)
    if (found := ledger.current(project, key)) is None:
        raise BadInput(f"The ledger has no action '{one_line(key, 80)}'.\nRun one with: harness act KEY -- COMMAND")
    if lookup:
        caller.require("choose another lookup", "person", instead=f"Use the approved one: harness act {key}")
    found = ledger.reconcile(project, replace(found, lookup=lookup or found.lookup), commands.look_up)
    found = ledger.confirm(project, found, commands.look_up)
    say(f"{found.id}: {found.state}. {found.detail}".strip() + f"\n{found.describe()}")
    return EXIT_STATUS.get(found.state, 1) if happened is None else 0


def _check_key(context: Context, key: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.@+-]{0,127}", key):
        raise BadInput(f"'{one_line(key, 80)}' cannot be a key. Use up to 128 letters, digits and any of _.@+-")
    store = context.project.store
    if store.get(Mission, key) or store.all(Task, id=key):
        raise BadInput(f"{key} names a mission or a task, which `harness approve` would confuse. Use another key.")
