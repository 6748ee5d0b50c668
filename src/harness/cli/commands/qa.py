"""harness qa"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import Context, say, say_json
from harness.config import loading
from harness.engine.state import rounds
from harness.gates.browser import local
from harness.gates.report import EXIT_STATUS, Report, overall, render
from harness.system.errors import BadInput
from harness.system.secrets import masking
from harness.workspaces import worktrees
from harness.workspaces.provision import copied_files


@click.command("qa")
@click.argument("names", metavar="[SCENARIO]...", nargs=-1)
@click.option("--coverage", is_flag=True, help="Only check that this branch's UI changes have scenarios.")
@click.option("--update", is_flag=True, help="Replace the baselines that differ.")
@click.option("--url", default="", help="Use the app that is already running here. It is not seeded.")
@click.option("--config", "trial", type=click.Path(path_type=Path), help="Try out this config file instead.")
@click.option("--json", "as_json", is_flag=True, help="Print the reports as JSON.")
@click.pass_obj
def command(
    context: Context, names: tuple[str, ...], coverage: bool, update: bool, url: str, trial: Path | None, as_json: bool
) -> int:
    """Replay the scenarios in a real browser. Needs no model.

    The app is started from a clean copy of this checkout, uncommitted files included. Exit status 1 means a P0 or P1.
    """
    repo = context.repo
    config = loading.trial(repo, trial) if trial else context.project.config
    if not config.browser_gates:
        raise BadInput(
            "The config has no browser gate. Add one under `gates` in .harness/config.yaml, and commit it:\n"
            '  browser: {serve: "npm run dev -- --port $PORT", paths: ["web/**"]}'
        )
    if coverage and (names or update or url):
        raise click.UsageError("--coverage replays nothing. Leave out the scenarios, --update and --url.")
    click.get_current_context().with_resource(worktrees.checking(repo))
    copied = copied_files(repo, config)
    masking.learn(copied)  # a trial config may name others than the committed one
    commit = worktrees.snapshot(repo, frozenset(copied))
    tip, promises = (config.tip(repo), ()) if trial else rounds.base_and_promises(context.project, context.token)
    work = local.work_of(repo, config, commit, tip, promises) if coverage or promises else None
    if work and coverage:
        reports = [local.check_coverage(work)]
    else:
        reports = list(local.replay(repo, config, commit, names, url, update, work))

    status = overall(reports)
    if as_json:
        say_json({"status": status, "gates": [each.to_json() | {"status": each.status} for each in reports]})
    else:
        say("\n".join(map(_describe, reports)))
    return EXIT_STATUS[status]


def _describe(report: Report) -> str:
    runs = report.details.get("scenarios", [])
    width = max((len(each["id"]) for each in runs), default=0)
    lines = [f"{each['verdict']:8}{each['id']:{width}}  {each['device']:8} {each['screenshot']}" for each in runs]
    lines += [f"Recorded {path}. Look at it, then commit it." for path in report.details.get("recorded", [])]
    return "\n".join([*lines, render([report])])
