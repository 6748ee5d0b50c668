"""harness doctor"""

from __future__ import annotations

from pathlib import Path

import click

from harness.agents import callers
from harness.cli.context import Context, say
from harness.onboarding.doctor import examine
from harness.workflows.plans import recovery


@click.command("doctor")
@click.option("--recover", is_flag=True, help="Rebuild damaged run state from the saved plans and from git.")
@click.pass_obj
def command(context: Context, recover: bool) -> int:
    """Check the installation, and this repository's set-up. Exits 2 if there is a problem."""
    if recover:
        caller = callers.without_token()
        caller.require("rebuild the run state", "person", "script")
        say("\n".join(recovery.recover(context.project, caller)))
        return 0
    status = 0
    for found in examine(Path.cwd()):
        say(f"{found.status:8}{found.subject}: {found.text}".replace("\n", "\n" + " " * 8))
        status = 2 if found.status == "problem" else status
    return status
