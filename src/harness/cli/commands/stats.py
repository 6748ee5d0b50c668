"""harness stats"""

from __future__ import annotations

import click

from harness.cli.context import Context, say, say_json
from harness.report import stats


@click.command("stats")
@click.option("--json", "as_json", is_flag=True, help="Print them as JSON.")
@click.pass_obj
def command(context: Context, as_json: bool) -> None:
    """Compare missions, and show how lessons, reviewers and approvals have fared."""
    facts = stats.facts(context.project)
    if as_json:
        say_json(facts)
    else:
        say(stats.render(facts))
