"""harness demo"""

from __future__ import annotations

import click

from harness.agents.callers import Caller
from harness.cli import driving
from harness.cli.context import Context, read_input, say, tell
from harness.driver import demo
from harness.report import status
from harness.workflows.plans import plan


@click.command("demo")
@click.pass_obj
def command(context: Context) -> int:
    """Run a six-task mission on an example project. It needs no account."""
    context.repo, context.caller = demo.create(), Caller("script", "demo")
    tell("No model takes part: the workers and reviewers replay recordings. The gates and the door are real.")
    source, name = read_input(demo.PLAN)
    mission = driving.run(context, plan.freeze(context.project, context.caller, plan.read(source, name), name))
    say(f"\n{status.of_mission(context.project, mission)}")
    say(f"\nTo look around, first run: cd {context.repo.root}")
    return driving.exit_status(context, mission)
