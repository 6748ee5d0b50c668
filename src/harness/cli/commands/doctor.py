"""harness doctor"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import say


@click.command("doctor")
def command() -> int:
    """Check the installation, and this repository's set-up. Exits 2 if there is a problem."""
    from harness.onboarding.doctor import examine

    status = 0
    for found in examine(Path.cwd()):
        say(f"{found.status:8}{found.subject}: {found.text}".replace("\n", "\n" + " " * 8))
        status = 2 if found.status == "problem" else status
    return status
