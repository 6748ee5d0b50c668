"""harness review"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import Context, read_input, say
from harness.driver import reviews
from harness.engine.judging import reviewing
from harness.gates.report import counts


@click.command("review")
@click.argument("name", metavar="TASK")
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True), default="-")
@click.option("--gate", help="The gate that the report is for, where several await one.")
@click.pass_obj
def command(context: Context, name: str, file: Path, gate: str | None) -> None:
    """Record a reviewer's report, as YAML or JSON from FILE or standard input."""
    reviewing.require_reviewer(context.caller)
    task = context.task(name)
    report = reviews.record(context.project, context.caller, task, *read_input(file), gate)
    figures = f"{report.summary}, {len(report.details['missed'])} missed" if task.read_only else counts([report])
    say(f"Recorded: {report.gate} {report.status} ({figures}). Your part is done.")
