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
from harness.system.errors import BadInput, Waiting
from harness.system.git import Repo


@click.command("init")
@click.option("-y", "--yes", is_flag=True, help="Write the files without asking.")
@click.option("--local", is_flag=True, help="Set up for you alone, with nothing to commit.")
@click.option("--promote", is_flag=True, help="Write the local config out, to commit it for the team.")
@click.pass_obj
def command(context: Context, yes: bool, local: bool, promote: bool) -> None:
    """Detect the stack, try each of its commands once, and write a config of those that work. Commits nothing.

    It never overwrites a config.
    """
    if local and promote:
        raise click.UsageError("Give --local or --promote, not both.")
    repo = context.repo
    if local and not repo.resolve("HEAD"):
        raise BadInput("This repository has no commit yet, so there is no branch to protect. Commit once first.")
    planned = changes.promotion(repo) if promote else changes.plan(repo, local)
    name = changes.local_name(repo) if planned.is_local else CONFIG_PATH
    if not planned.files:
        say(f"Nothing to change: {name} is there already.")
    else:
        if not yes and not promote:
            _ask(planned, name)
        planned = _write(repo, planned)

    if planned.is_local:
        say(f"\nThe config is {name}. It holds in this clone alone, and there is nothing to commit.")
        say("To share it with the team: harness init --promote")
    else:
        _say_how_to_commit(repo, planned)


def _ask(planned: Changes, name: str) -> None:
    say(planned.files.get(name, b"").decode())
    action = f"{'try these commands and ' if planned.draft else ''}write {', '.join(planned.files)}"
    if not sys.stdin.isatty():
        raise Waiting(
            f"Nothing was written. To {action}, run: harness init --yes{' --local' if planned.is_local else ''}"
        )
    click.confirm(f"{action[0].upper()}{action[1:]}?", default=True, abort=True, err=True)


def _write(repo: Repo, planned: Changes) -> Changes:
    if planned.draft:
        planned = changes.proved(planned.draft, planned.is_local, tell)
    changes.write(repo, planned)
    say(f"Wrote {', '.join(planned.files)}.")
    if planned.draft:
        say(f"Gates: {', '.join(planned.config.gates)}.")
        for note in planned.draft.notes:
            tell(f"\nNote: {note}")
        for fault in planned.draft.faults:
            tell(f"\nNot ready: {fault}")
    return planned


def _say_how_to_commit(repo: Repo, planned: Changes) -> None:
    at_root = f"cd {shlex.quote(str(repo.root))} && " if Path.cwd() != repo.root else ""
    shared = changes.uncommitted(repo)
    force = "-f " if CONFIG_PATH in shared and changes.is_ignored(repo, CONFIG_PATH) else ""
    if CONFIG_PATH in shared and repo.resolve("HEAD"):
        say(f"\nTo try a change to it:\n  {at_root}harness check --config {CONFIG_PATH}")
    if shared:
        say(f"\nCommit it yourself, on {planned.config.branch}:")
        say(f"  {at_root}git add {force}{' '.join(shared)} && git commit -m 'Set up harness'")
    if CONFIG_PATH in shared and planned.config.pull_requests:
        say(f"\nWork will go out as pull requests, judged by the config on origin/{planned.config.branch}, so push it.")
