"""harness check"""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

import click

from harness.agents import callers
from harness.cli.context import Context, say, say_json, tell
from harness.config import loading
from harness.engine.state import clock, rounds
from harness.gates import blind_spots, cache, graph, rules
from harness.gates.report import EXIT_STATUS, Report, overall, render
from harness.gates.work import Conflict, Work
from harness.system.errors import Refused
from harness.system.git import WHOLE_SIDES
from harness.system.text import count, one_line
from harness.workspaces import worktrees

IF_HELD = {
    **dict.fromkeys(
        ("suppression", "swallowed_error", "narrowed_equality"),
        "Fix what is silenced or swallowed, or give the reason in a comment beside it. Then check again.",
    ),
    "changed_test": "Restore the changed tests and fix the code. If the task requires the change, go on as it is: "
    "it then waits for a reviewer or a person to agree.",
    "lost_test": "Restore the tests that no longer run. If the task requires their loss, go on as it is: "
    "it then waits for a person to agree.",
    "weakened_gate": "Restore the gate's settings and fix what it finds. If the task requires the change, go on as it "
    "is: it then waits for a person to agree.",
    "red_on_base": "The red tests are not this work's fault. Go on as it is: a person is asked once to accept them.\n"
    "For the whole team, list them under the gate's `known_failures`.",
    "": "Undo what is held, unless the task requires it. If it stays, the work waits for a person to agree.",
}


@click.command("check")
@click.option("--config", "trial", type=click.Path(path_type=Path), help="Try out this config file instead.")
@click.option("--door", is_flag=True, help="Also run the gates that wait for a review or for the door.")
@click.option("--fresh", is_flag=True, help="Forget the cached results first.")
@click.option("--json", "as_json", is_flag=True, help="Print the reports as JSON.")
@click.pass_obj
def command(context: Context, trial: Path | None, door: bool, fresh: bool, as_json: bool) -> int:
    """Run the command and test gates on the current branch.

    They judge its committed work merged with the protected branch, in a clean checkout.
    """
    repo = context.repo
    config = loading.trial(repo, trial) if trial else context.project.config
    click.get_current_context().with_resource(worktrees.checking(repo))
    base, promises = (config.tip(repo), ()) if trial else rounds.base_and_promises(context.project, context.token)
    try:
        work = Work.merging(repo, config, base, "HEAD", promises)
    except Conflict as conflict:
        if not promises:
            raise
        raise Refused(_for_worker(context, conflict, base)) from None
    work = replace(work, at_door=door or not (work.changed or work.promises))
    if uncommitted := repo.names("status", "--porcelain", "--no-renames"):
        tell(f"Leaving out {count(len(uncommitted), 'uncommitted change')}. Only committed work is checked.")
    if fresh:
        cache.clear(repo)

    with nullcontext() if trial else _timed(context):
        decided = graph.judge(work, kinds=graph.CHECKS)
    for name, gate in config.gates.items():
        if gate.kind not in graph.CHECKS:
            decided.pop(name, None)
        elif name not in decided:
            decided[name] = Report(name, "it runs after a review. To run it now: harness check --door", (), "skipped")
    reports = list(decided.values())
    if untested := blind_spots.no_tests(work):
        reports.append(untested)
    if unplayed := [gate.name for gate in config.browser_gates if work.touches(gate) or not work.changed]:
        tell(f"Not run here: {', '.join(unplayed)}. To replay the scenarios in a browser: harness qa")
    if held := rules.report(work):
        tell(f"Before this merges, a person must approve its changes to: {one_line(', '.join(rules.touched(work)))}")
        reports.append(held)

    status = overall(reports)
    if as_json:
        gates = [{**report.to_json(), "status": report.status} for report in reports]
        say_json({"status": status, "base": work.base, "head": work.head, "gates": gates})
    else:
        say(render(reports))
        if status == "held":
            holds = {finding.hold for report in reports for finding in report.findings if finding.holds}
            say("\n".join(["", *dict.fromkeys(IF_HELD.get(hold, IF_HELD[""]) for hold in sorted(holds))]))
    return EXIT_STATUS[status]


def _for_worker(context: Context, conflict: Conflict, base: str) -> str:
    """One command that starts the merge and shows it. A task's base is not always the protected branch."""
    branch = context.project.config.branch
    tip = branch if context.repo.resolve(branch) == base else base[:12]
    listed = "".join(f"  {path}\n" for path in conflict.paths)
    return (
        f"The work conflicts with what has merged since it began, in:\n{listed}"
        f"Resolve that, commit and check again. Start with: git {' '.join(WHOLE_SIDES)} merge {tip}; git diff"
    )


def _timed(context: Context) -> AbstractContextManager[None]:
    """A worker's check is often the only run of a gate, whose result its submission then finds in the cache."""
    agent = callers.identify(context.project, context.token).agent
    return clock.in_gates(context.project.store, agent.mission, agent.task) if agent else nullcontext()
