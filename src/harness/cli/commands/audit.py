"""harness audit"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import Context, read_input, say, tell
from harness.learning import audits, faults, planting
from harness.learning.faults import Fault
from harness.model.records import Task
from harness.report import stats
from harness.system.documents.parsing import parse
from harness.system.errors import Refused
from harness.system.text import count, one_line


@click.command("audit")
@click.argument("name", metavar="[TASK]", required=False)
@click.option("--sound", is_flag=True, help="You read TASK's merge, and would have merged it.")
@click.option("--faulty", metavar="WHAT", help="You read TASK's merge, and the reviewers missed this.")
@click.option("--plant", is_flag=True, help="Test the reviewers on copies of the sample, or TASK, with faults in them.")
@click.option(
    "--faults", "file", type=click.Path(path_type=Path, allow_dash=True), help="Plant the faults in this file."
)
@click.pass_obj
def command(context: Context, name: str | None, sound: bool, faulty: str | None, plant: bool, file: Path | None) -> int:
    """Review the reviewers: draw a sample of cleared merges for a person to read, or plant faults."""
    caller, testing, judging = context.caller, plant or file is not None, sound or faulty is not None
    caller.require("audit", "person", "script", "session")
    wrong_verdict = judging and (testing or not name or sound == bool(faulty and faulty.strip()))
    if wrong_verdict or (name and file) or (name and not judging and not plant):
        raise click.UsageError('Name a task, with one of: --sound, --faulty "what is wrong", --plant.')
    if testing and caller.session and caller.kind != "session":
        say("Planting outlasts a hook, so Claude runs it.")
    elif testing:
        return _plant(context, name, file)
    else:
        if name:
            audits.judge(context.project, caller, context.task(name), faulty or "")
            say("Recorded. Fix it in a task of its own; `harness learn` will list it." if faulty else "Recorded.")
        say(audits.describe(context.project, audits.sample(context.project)))
    return 0


def _plant(context: Context, name: str | None, file: Path | None) -> int:
    project = context.project
    reviewers = project.config.review_gates
    if not reviewers:
        raise Refused("the config has no agent gate, so there is no reviewer to test.")
    cases = _cases(context, name, file)
    reviews = len(reviewers) * sum(len(planted) + 1 for _, planted in cases)
    tell(f"Up to {count(reviews, 'review')}, in copies that are thrown away.")
    results = []
    for task, planted in cases:
        for trial in planting.run(project, task, planted):
            said = f" ({trial['said']})" if trial["said"] else ""
            tell(one_line(f"{task.ref} {trial['gate']} {trial['result']}: {trial['fault'] or 'as merged'}{said}", 400))
            results.append(trial)
    say("\n".join(stats.describe_reviewers(stats.reviewers(results))))
    return int(any(trial["result"] == "no report" for trial in results))


def _cases(context: Context, name: str | None, file: Path | None) -> list[tuple[Task, list[Fault]]]:
    def merged(name: str) -> Task:
        if not (task := context.task(name)).is_merged:
            raise Refused(f"{task.id} is {task.state}, and faults go into merged work.\nSee the sample: harness audit")
        return task

    cases: dict[str, tuple[Task, list[Fault]]] = {}
    if file:
        document = parse(*read_input(file), "faults")
        for number, entry in enumerate(document.data["faults"]):
            task = merged(entry["task"])
            cases.setdefault(task.ref, (task, []))[1].append(faults.written(context.repo, task, document, number))
    else:
        for task in map(merged, [name] if name else audits.sample(context.project).verdicts):
            if found := faults.made_up(context.repo, task):
                cases[task.ref] = (task, found)
    if not cases:
        raise Refused("there is no merged code here to plant a fault in.\nWrite your own: harness audit --faults FILE")
    return list(cases.values())
