"""harness ci"""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from harness.agents.callers import Caller
from harness.ci import actions, announcing, coordinator, judging, results, runners, state, subject, verdict, workflows
from harness.ci.subject import Subject
from harness.cli.context import Context, say
from harness.cli.main import invoke
from harness.door.github.api import GitHub
from harness.door.github.pulls import fenced
from harness.model.records import Mission
from harness.report import status
from harness.system import remote
from harness.system.errors import BadInput, Refused

FOLDER = click.Path(path_type=Path, file_okay=False, resolve_path=True)
DECISIONS = ("approve", "stop", "resume", "act")


@click.group("ci")
@click.pass_context
def command(call: click.Context) -> None:
    """Gate pull requests and run missions on GitHub Actions."""
    # The hidden commands are the workflows' steps. Each brings a store of its own, and must replace nobody's.
    if call.invoked_subcommand not in ("init", "state"):
        actions.setting("GITHUB_RUN_ID")
    if call.invoked_subcommand != "init" and call.obj.project.store.path.exists():
        raise Refused("this clone has run state of its own.\nUse a fresh clone.")


@command.command()
@click.option("--source", metavar="URL[#REF]|FOLDER", help="Where the workflows get harness from.")
@click.option("--force", is_flag=True, help="Replace workflows that differ, if they are committed.")
@click.pass_obj
def init(context: Context, source: str | None, force: bool) -> None:
    """Write the workflows, and print the settings to apply on GitHub."""
    repo, config = context.repo, context.project.config
    found = workflows.find_source(repo, config, source)
    changed = workflows.write(repo, workflows.render(config, found), force=force)
    say(f"Wrote {', '.join(changed)}." if changed else "The workflows are up to date.")
    say(f"They take harness from {' at '.join(filter(None, found))}.\n\n{workflows.settings(repo, config, found)}")


@command.command("state")
@click.pass_obj
def fetch_state(context: Context) -> None:
    """Copy the mission workflow's state into a fresh clone, to read its reports and recover its work."""
    project = context.project
    if not (saved := remote.tip(project.repo, state.REF)):
        raise BadInput("The mission workflow has saved no state on origin.")
    remote.fetch(project.repo, state.REF)
    state.restore(project, saved)
    say("Copied. Nothing that you do here goes back. See: harness status")


@command.command("context", hidden=True)
@click.pass_obj
def decide(context: Context) -> None:
    project, github = context.project, GitHub.of(context.repo)
    found = subject.decide(project, github)
    if isinstance(found, str):
        actions.summarise(f"Skipped, because {found}.")
        return
    actions.output(subject=vars(found))
    if not found.halt:
        announcing.set_check(github, found, "pending", "The gates are running.")
        gates = found.reviews(found.work(project))
        programs = {gate.name: project.config.role(gate.agent).command for gate in gates}
        matrix = [{"gate": g, "artifact": subject.artifact_name(g), "claude": not own} for g, own in programs.items()]
        actions.output(head=found.head, reviews=matrix)


@command.command(hidden=True)
@click.argument("folder", type=FOLDER)
@click.option("--review", metavar="GATE")
@click.pass_obj
def judge(context: Context, folder: Path, review: str | None) -> int:
    if review:
        judging.run_review(context.project, Subject.given(), review, folder)
        return 0
    return 0 if judging.run_gates(context.project, Subject.given(), folder) else 1


@command.command(hidden=True)
@click.argument("folder", type=FOLDER)
@click.option("--gates", required=True)
@click.option("--reviews", required=True)
@click.pass_obj
def publish(context: Context, folder: Path, gates: str, reviews: str) -> None:
    project, found, reports = context.project, Subject.given(), []
    if not found.halt:
        remote.fetch(project.repo, found.head)
        reports = verdict.reports(found.work(project), found, folder, {"gates": gates, "review": reviews})
    say(f"The check is: {announcing.publish(project, GitHub.of(context.repo), found, reports)}")


@command.command(hidden=True)
@click.pass_obj
def dispatch(context: Context) -> int:
    project, event = context.project, actions.event()
    path, line = ((event.get("inputs") or {}).get(name, "").strip() for name in ("plan", "command"))
    # GitHub lets only those with write access start a workflow.
    context.caller = Caller("person" if event["sender"]["type"] == "User" else "script", event["sender"]["login"])
    saved = coordinator.take_up(project)
    if line and (refused := invoke(_decision(line), context)):
        return refused
    if path:
        context.caller.require_person("approve a plan")
        coordinator.start(project, context.caller, path)
    matrix = coordinator.reserve(project)
    actions.output(state=state.save(project, saved), agents=matrix)
    return 0


def _decision(line: str) -> list[str]:
    try:
        words = shlex.split(line.removeprefix("harness "))
    except ValueError as error:
        raise BadInput(f"The command cannot be read: {error}.") from None
    # This job can write to the repository, so `act` may settle a result here and run nothing.
    if words[0] not in DECISIONS or (words[0] == "act" and words[2:] not in (["--happened"], ["--did-not-happen"])):
        raise BadInput("The command must be approve, stop, resume, or act KEY with --happened or --did-not-happen.")
    return words


@command.command(hidden=True)
@click.argument("saved")
@click.argument("agent")
@click.argument("folder", type=FOLDER)
@click.pass_obj
def work(context: Context, saved: str, agent: str, folder: Path) -> None:
    state.restore(context.project, saved)
    runners.work(context.project, saved, agent, folder)


@command.command(hidden=True)
@click.argument("saved")
@click.argument("inbox", type=FOLDER)
@click.argument("folder", type=FOLDER)
@click.pass_obj
def collect(context: Context, saved: str, inbox: Path, folder: Path) -> None:
    project = context.project
    state.restore(project, saved)
    for line in results.take_all(project, saved, inbox):
        say(line)
    coordinator.run_gates(project)
    state.pack(project, folder)


@command.command(hidden=True)
@click.argument("saved")
@click.argument("inbox", type=FOLDER)
@click.option("--start-gate", type=bool, required=True)
@click.pass_obj
def deliver(context: Context, saved: str, inbox: Path, start_gate: bool) -> None:
    project = context.project
    state.unpack(project, inbox)
    coordinator.deliver(project, saved, start_gate=start_gate)
    for mission in project.store.all(Mission)[-10:]:
        actions.summarise(fenced(status.of_mission(project, mission)))
