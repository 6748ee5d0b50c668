"""harness prototype"""

from __future__ import annotations

from shlex import quote

import click

from harness.cli.context import Context, say
from harness.config import optin
from harness.config.settings import Config
from harness.workflows.changes.prototyping import Prototype


@click.command("prototype")
@click.argument("name")
@click.option("--discard", is_flag=True, help="Remove it. Its commits and files are kept under refs/harness/.")
@click.pass_obj
def command(context: Context, name: str, discard: bool) -> None:
    """Make a throwaway worktree that the door will never merge."""
    if found := optin.committed_config(context.repo):
        context.caller.require("make or discard a prototype", "person", "script", "session")
    prototype = Prototype(context.repo, Config.of(*(found or ("HEAD", {"gates": {}}))), name)
    if discard:
        say(f"Discarded {name}. To get it back: git branch {prototype.branch} {prototype.discard()}")
        return
    prototype.open()
    say(f"Work only in {prototype.path}")
    say("Run each command like this, so that it has the prototype's own $PORT and settings:")
    say(f"  (cd {quote(str(prototype.path))} && . {quote(str(prototype.exports))} && COMMAND)")
