"""harness brief"""

from __future__ import annotations

import click

from harness.briefs.reviewer import for_reviewer
from harness.briefs.worker import for_worker
from harness.cli.context import Context, say
from harness.engine.judging import reviewing
from harness.system.errors import BadInput
from harness.workflows.evaluation import judging, terms
from harness.workspaces.worktrees import Workspace


@click.command("brief")
@click.argument("name", metavar="TASK")
@click.option("--gate", help="Print what this gate's reviewer is told.")
@click.pass_obj
def command(context: Context, name: str, gate: str | None) -> None:
    """Print what the task's worker is told, or for a reviewer what to judge."""
    project, caller, task = context.project, context.caller, context.task(name)
    if caller.kind == "reviewer":
        agent = reviewing.take(project, caller, task, gate)
        say(for_reviewer(project, task, agent.gate, agent.role, printed=True))
    elif gate and judging.is_evaluation(task, gate):
        say(for_reviewer(project, task, gate, terms.ROLE))
    elif gate:
        found = project.config.gates.get(gate)
        if found is None or found.kind != "agent":
            raise BadInput(f"There is no agent gate '{gate}'.\nList the gates with: harness graph")
        say(for_reviewer(project, task, gate, found.agent, printed=True))
    else:
        workspaces = project.store.all(Workspace, task.mission, task=task.id)
        say(for_worker(project, task, workspaces[-1] if workspaces else None))
