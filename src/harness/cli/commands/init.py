"""harness init"""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

import click

from harness.cli.context import Context, say, tell
from harness.config.optin import CONFIG_PATH
from harness.onboarding import changes
from harness.onboarding.changes import Changes
from harness.system.errors import Waiting


@click.command("init")
@click.option("-y", "--yes", is_flag=True, help="Write the files without asking.")
@click.pass_obj
def command(context: Context, yes: bool) -> None:
    """Detect the stack and write a working config. Commits nothing.

    It never overwrites a config.
    """
    repo = context.repo
    planned = changes.plan(repo)
    if planned.files:
        _write(context, planned, yes)
    else:
        say(f"Nothing to change: {CONFIG_PATH} is there already.")

    at_root = f"cd {shlex.quote(str(repo.root))} && " if Path.cwd() != repo.root else ""
    shared = changes.uncommitted(repo)
    force = "-f " if CONFIG_PATH in shared and changes.is_ignored(repo, CONFIG_PATH) else ""
    if CONFIG_PATH in shared and repo.resolve("HEAD"):
        say(f"\nTry it out:\n  {at_root}harness check --config {CONFIG_PATH}")
    if shared:
        say(f"\nCommit it yourself, on {planned.config.branch}:")
        say(f"  {at_root}git add {force}{' '.join(shared)} && git commit -m 'Set up harness'")
    if CONFIG_PATH in shared and planned.config.pull_requests:
        say(f"\nWork will go out as pull requests, judged by the config on origin/{planned.config.branch}, so push it.")


def _write(context: Context, planned: Changes, yes: bool) -> None:
    names = ", ".join(planned.files)
    if not yes:
        say(planned.files.get(CONFIG_PATH, b"").decode())
        if not sys.stdin.isatty():
            raise Waiting(f"Nothing was written. To write {names}, run: harness init --yes")
        click.confirm(f"Write {names}?", default=True, abort=True, err=True)
    changes.write(context.repo, planned)
    say(f"Wrote {names}.")
    if CONFIG_PATH in planned.files:
        say(f"Gates: {', '.join(planned.config.gates)}.")
    for note in planned.notes:
        tell(f"\nNote: {note}")
