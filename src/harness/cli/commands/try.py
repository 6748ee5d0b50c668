"""harness try"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import Context, read_input, say
from harness.documents import decode
from harness.errors import BadInput, Refused
from harness.guard import decision, effects
from harness.mission import reviewing
from harness.mission.evaluation import bench, judging


@click.command("try")
@click.argument("name", metavar="TASK")
@click.argument("script", required=False)
@click.option("--no-app", is_flag=True, help="Do not start the application.")
@click.option("--mobile", is_flag=True, help="Give agent-browser a phone's screen.")
@click.pass_obj
def command(context: Context, name: str, script: str | None, no_app: bool, mobile: bool) -> None:
    """For the evaluator: run a shell script against the product. Without SCRIPT it reads standard input."""
    project, caller, task = context.project, context.caller, context.task(name)
    caller.require(
        "try work that is under evaluation", "reviewer", instead="Start the evaluator that `harness next` names."
    )
    agent = reviewing.take(project, caller, task)
    if not judging.is_evaluation(task, agent.gate):
        raise Refused(f"a reviewer reads the code, and does not run it.\nRead it with: harness show {task.ref}")
    script = script or decode(*read_input(Path("-")))
    if not script.strip():
        raise BadInput(f"The script is empty.\nGive one, as in: harness try {task.ref} 'ls'")
    # The hook saw only a call of harness, so the guard has not read this script yet.
    call = {"tool_name": "Bash", "tool_input": {"command": script}, "cwd": str(bench.folder(project, agent, task))}
    if refusal := decision.refusal(effects.of_tool_call(call)):
        raise Refused(refusal)
    say(bench.run(project, agent, task, script, serve=not no_app, device="mobile" if mobile else "desktop"))
