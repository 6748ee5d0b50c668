"""harness try"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import Context, read_input, say
from harness.engine.judging import reviewing
from harness.guard import tools
from harness.guard.permits.answer import denials_of_try
from harness.model.records import Task
from harness.system.documents.parsing import decode
from harness.system.errors import BadInput, Refused
from harness.workflows.evaluation import bench, judging
from harness.workspaces.worktrees import Workspace


@click.command("try")
@click.argument("name", metavar="TASK")
@click.argument("script", required=False)
@click.option("--no-app", is_flag=True, help="Do not start the application.")
@click.option("--mobile", is_flag=True, help="Give agent-browser a phone's screen.")
@click.pass_obj
def command(context: Context, name: str, script: str | None, no_app: bool, mobile: bool) -> None:
    """For a worker or the evaluator: run a shell script against the product.

    Without SCRIPT it reads standard input.
    """
    project, caller, task = context.project, context.caller, context.task(name)
    device = "mobile" if mobile else "desktop"
    if caller.kind == "worker":
        say(_as_worker(context, task, _script(script, task), serve=not no_app, device=device))
        return
    caller.require(
        "try work that is under evaluation", "reviewer", instead="Start the evaluator that `harness next` names."
    )
    agent = reviewing.take(project, caller, task)
    if not judging.is_evaluation(task, agent.gate):
        raise Refused(f"a reviewer reads the code, and does not run it.\nRead it with: harness show {task.ref}")
    script = _script(script, task)
    _guard(context, script, bench.folder(project, agent, task))
    say(bench.run(project, agent, task, script, serve=not no_app, device=device))


def _script(given: str | None, task: Task) -> str:
    script = given or decode(*read_input(Path("-")))
    if not script.strip():
        raise BadInput(f"The script is empty.\nGive one, as in: harness try {task.ref} 'ls'")
    return script


def _as_worker(context: Context, task: Task, script: str, *, serve: bool, device: str) -> str:
    project, agent = context.project, context.caller.agent
    workspace = project.store.get(Workspace, agent.id, agent.mission) if agent and agent.active else None
    if not agent or not workspace or (agent.mission, agent.task) != (task.mission, task.id):
        raise Refused(f"you have no workspace for {task.ref}.\nA worker tries only the task that it is building.")
    if denials := denials_of_try(project, context.caller, script):
        raise Refused("\n".join(dict.fromkeys(map(str, denials))))
    _guard(context, script, Path(workspace.path))
    return bench.run_own(project, agent, workspace, script, serve=serve, device=device)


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
