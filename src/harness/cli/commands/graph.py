"""harness graph"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import Context, say
from harness.config import loading
from harness.gates import drawing


@click.command("graph")
@click.option("--mermaid", is_flag=True, help="Print a Mermaid flowchart.")
@click.option("--config", "trial", type=click.Path(path_type=Path), help="Show this config file instead.")
@click.pass_obj
def command(context: Context, mermaid: bool, trial: Path | None) -> None:
    """Print the delivery graph: which gates run, and in what order."""
    config = loading.trial(context.repo, trial) if trial else context.project.config
    say(drawing.mermaid(config) if mermaid else drawing.text(config))
