"""harness loop"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import Context, read_input, say
from harness.engine.scheduling import notify, slash_commands
from harness.engine.steering import checkpoint
from harness.model.records import Mission, TaskState
from harness.report import plan as view
from harness.system.errors import BadInput
from harness.system.places import plugin_root
from harness.workflows.loops import saving, solo
from harness.workflows.plans import loop_contract


@click.command("loop")
@click.argument("name", metavar="[FILE|MISSION]", required=False)
@click.option(
    "--show", is_flag=True, help="Say where a loop that the session works on stands. The default with no FILE."
)
@click.option("--check", is_flag=True, help="End a round of such a loop: run its acceptance commands.")
@click.option("--save", is_flag=True, help="Keep a loop that is complete as a skill in .claude/skills/.")
@click.pass_obj
def command(context: Context, name: str | None, show: bool, check: bool, save: bool) -> int:
    """Validate and freeze a loop's contract. FILE may be - for standard input."""
    if show + check + save > 1:
        raise click.UsageError("Give only one of --show, --check and --save.")
    project = context.project
    context.caller.require("run a loop", "person", "script", "session")
    if name and not (show or check or save):
        _freeze(context, name)
        return 0
    mission = _meant(context, name, saving=save)
    if save:
        folder = saving.save(project, mission)
        say(f"Saved {folder}. Commit it yourself, then run it again with: /{folder.name}")
        return 0
    failures = solo.check(project, mission) if check else []
    mission = project.store.fresh(mission)
    if check:
        checkpoint.write(project, mission)
    instructions = solo.instructions(project, mission)
    say("\n\n".join([*failures, slash_commands.forms(instructions) if context.caller.session else instructions]))
    task = solo.task_of(project, mission)
    if check and task.state == TaskState.HELD:
        return 3
    return 0 if not failures else 2 if task.faults else 1


def _meant(context: Context, name: str | None, *, saving: bool) -> Mission:
    store, session = context.project.store, context.caller.session
    found = [context.mission(name)] if name else store.all(Mission)
    found = [each for each in found if each.is_loop or (saving and (name or each.is_plan))]
    if not found:
        raise BadInput("There is no such loop.\nStart one with /harness:loop, or see a plan with: harness status")
    return max(found, key=lambda each: (not saving and each.is_open and each.owner == session, each.created))


def _freeze(context: Context, file: str) -> None:
    project = context.project
    loop = loop_contract.freeze(project.store, loop_contract.read(*read_input(Path(file))))
    shape = loop.terms["shape"]
    if shape in loop_contract.IN_SESSION:
        mission = solo.start(project, context.caller, loop)
        notify.flush(project, mission)
        say(view.render(project, mission))
        say(view.how_to_go_on(project, mission, in_session=bool(context.caller.session)))
        return
    say(f"Frozen: {loop.id}. Name it in a plan with `loop: {loop.name}`, then run: harness plan FILE")
    if not context.caller.session or (file != "-" and Path(file).with_name("plan.yaml").exists()):
        return  # a saved loop brings its plan
    # The model would need permission to read these itself.
    for guide in ["planning"] if shape == "verifier" else ["planning", "fan-out"]:
        say("\n" + (plugin_root() / f"skills/loop/references/{guide}.md").read_text(encoding="utf-8"))
