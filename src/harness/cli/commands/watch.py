"""harness watch"""

from __future__ import annotations

import click

from harness.cli.context import Context, say, tell
from harness.door.github import checks, pulls
from harness.door.github.api import GitHub
from harness.driver import pull_merge
from harness.system.errors import BadInput, Refused


@click.command("watch")
@click.argument("name", metavar="[NUMBER|MISSION]", required=False)
@click.option("--timeout", type=click.FloatRange(0, 86400), help="Give up after this many seconds.")
@click.pass_obj
def command(context: Context, name: str | None, timeout: float | None) -> None:
    """Wait for a pull request's checks, and refuse with the reason when one can no longer arrive.

    With no name, the pull request is the current branch's, or else the one that a mission opened.
    """
    project, github = context.project, GitHub.of(context.repo)
    numbers = [task.pull.number for task in pull_merge.published(project) if name in (None, task.mission, task.ref)]
    if name and name.removeprefix("#").isdecimal():
        numbers = [int(name.removeprefix("#"))]
    elif not name and (branch := context.repo.branch()) and (own := pulls.find(github, branch)):
        numbers = [own["number"]]
    if len(numbers) != 1:
        raise BadInput(
            f"{'Several pull requests fit' if numbers else 'No pull request fits'}.\nRun: harness watch NUMBER"
        )
    told: set[str] = set()

    def progress(now: checks.PullChecks) -> None:
        for line in (check.describe() for check in now.checks):
            if line not in told:
                told.add(line)
                tell(line)

    seconds = checks.WATCH_SECONDS if timeout is None else timeout
    found = checks.watch(github, project.config, numbers[0], seconds, progress)
    url = found.pull["html_url"]
    if found.state != "passed":
        fact = {"failed": "failed", "stuck": "can no longer arrive", "pending": f"is not in after {seconds:g} seconds"}
        raise Refused(f"a check of {url} {fact[found.state]}.\n{found.describe()}")
    outcome = "is merged" if found.pull["merged"] else "has passed its checks" if found.checks else "has no checks"
    say(f"{url} {outcome}, at {found.pull['head']['sha'][:12]}.")
