"""harness plan"""

from __future__ import annotations

import json
import shlex
from pathlib import Path

import click
import yaml

from harness.cli.context import Context, read_input, say, tell
from harness.engine.judging import baseline
from harness.engine.scheduling import notify
from harness.report import plan as view
from harness.system.errors import BadInput, Refused
from harness.system.record import Json
from harness.workflows.beads import exporting, importing, issues
from harness.workflows.plans import amending, own_config, plan


@click.command("plan")
@click.argument("file", metavar="FILE", required=False)
@click.option("--beads", is_flag=True, help="FILE is a Beads export. Its open issues are the tasks.")
@click.option("--amend", metavar="MISSION", help="FILE is the whole new plan of a mission that is under way.")
@click.option("--dry-run", is_flag=True, help="Show the plan and its warnings, and store nothing.")
@click.option("--export", type=click.Choice(["yaml", "beads"]), help="Print a mission, named in place of FILE.")
@click.pass_obj
def command(
    context: Context, file: str | None, beads: bool, amend: str | None, dry_run: bool, export: str | None
) -> None:
    """Validate a plan and freeze it as a mission. FILE may be - for standard input."""
    if export and (beads or amend or dry_run):
        raise click.UsageError("Give --export by itself, with a mission or none.")
    if export:
        click.echo(_exported(context, file, export), nl=False)
        return
    if file is None:
        raise click.UsageError("Give the plan's FILE, or - for standard input.")
    project, caller = context.project, context.caller
    caller.require("store a plan", "person", "script", "session")
    if not beads:
        _refuse_spec(Path(file), amend)
    source, name = read_input(Path(file))
    root = project.repo.root
    content, issues = _from_beads(context, source, name) if beads else (plan.read(source, name, root, project), {})
    unsettled = view.unsettled(root, Path(file), content)
    if dry_run:
        say("\n".join([view.whole(project, content), *unsettled]))
        return
    if amend:
        mission = amending.propose(project, caller, context.mission(amend), content)
    else:
        found = baseline.survey(project, content, own_config.planned(project, content), name, tell)
        mission = plan.freeze(project, caller, content, name, needs_person=found.needs_person)
        baseline.record(project.store, mission, found, shown=not caller.session)
    if issues:
        project.store.log("beads", mission.id, **issues)
    notify.flush(project, mission)
    say("\n".join([view.render(project, mission), *unsettled]))
    say(view.how_to_go_on(project, mission, in_session=bool(caller.session)))


def _refuse_spec(path: Path, amend: str | None) -> None:
    if not path.is_dir() and not (path.suffix.lower() == ".md" and path.is_file()):
        return
    beside = (path if path.is_dir() else path.parent) / "plan.yaml"
    problem = f"{path} is {'a folder' if path.is_dir() else 'a spec'}, not a plan."
    if not beside.is_file():
        raise BadInput(f"{problem}\nWrite {beside} first. In Claude Code: /harness:plan {path}")
    again = shlex.join([str(beside), *(["--amend", amend] if amend else [])])
    raise BadInput(f"{problem}\nGive the plan that goes with it: harness plan {again}")


def _from_beads(context: Context, source: bytes, name: str) -> tuple[Json, Json]:
    """The plan, and the issues that became its tasks."""
    found = issues.read(source, name)
    draft, notes = importing.to_plan(found, name)
    for note in notes:
        tell(note)
    written = json.dumps(draft, ensure_ascii=False).encode(errors="replace")
    content = plan.read(written, f"the plan from {name}", context.repo.root, context.project)
    return content, {task["id"]: found[task["id"]] for task in content["tasks"]}


def _exported(context: Context, name: str | None, form: str) -> str:
    store, mission = context.project.store, context.mission(name)
    if not mission.is_plan:
        raise Refused(
            f"{mission.id} is one change, and has no plan.\nName another: harness plan --export {form} MISSION"
        )
    if form == "beads":
        return "".join(f"{line}\n" for line in exporting.lines(store, mission))
    return yaml.safe_dump(plan.as_written(store, mission), sort_keys=False, allow_unicode=True, width=120)
