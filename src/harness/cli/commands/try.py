"""harness try"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import Context, read_input, say
from harness.engine.judging import reviewing
from harness.guard import tools
from harness.system.documents.parsing import decode
from harness.system.errors import BadInput, Refused
from harness.workflows.evaluation import bench, judging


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
    _guard(context, script, bench.folder(project, agent, task))
    say(bench.run(project, agent, task, script, serve=not no_app, device="mobile" if mobile else "desktop"))


def _guard(context: Context, script: str, folder: Path) -> None:
    """The hook saw only a call of harness, so nothing has read the script yet."""
    found = tools.effects_of({"tool_name": "Bash", "tool_input": {"command": script}, "cwd": str(folder)})
    if refusal := found.refusal():
        raise Refused(refusal)
    others = [tree.resolve() for tree in context.repo.worktrees() if tree.resolve() != folder.resolve()]
    for path in (Path(name).resolve() for name in (*found.writes, *found.mutated_trees)):
        own = path.is_relative_to(folder.resolve()) or path.is_relative_to(context.repo.state.resolve())
        if not own and any(map(path.is_relative_to, others)):
            raise Refused(f"{path} is in somebody else's checkout.\nWrite only in the folder where the script starts.")
