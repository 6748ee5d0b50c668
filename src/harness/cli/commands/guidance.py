"""harness guidance"""

from pathlib import Path

import click

from harness.cli.context import Context, say
from harness.config import optin
from harness.knowledge.guidance import for_brief
from harness.system.git import Repo


@click.command("guidance")
@click.argument("role")
@click.argument("paths", nargs=-1)
@click.pass_obj
def command(context: Context, role: str, paths: tuple[str, ...]) -> None:
    """Print the team rules and knowledge that apply to an agent or skill.

    PATHS are files or quoted globs, from the repository's root. Only what is committed on the protected branch counts.
    """
    # Skills start with this command, also in a folder that is not a repository yet.
    in_repository = Repo(Path.cwd(), Path.cwd()).attempt("rev-parse", "--git-dir").returncode == 0
    found = optin.committed_config(context.repo) if in_repository else None
    if not found:
        say("Harness is not set up here, or its config is not committed yet, so no team rules apply.")
        return
    say(for_brief(context.repo, found[0], role, list(paths)) or "No team rule or knowledge-base entry applies.")
