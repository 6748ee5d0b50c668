"""QA of a working tree as it is now, for a person or a worker who is writing scenarios."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from harness.config.settings import SCENARIOS, Config
from harness.gates import order
from harness.gates.browser import coverage, pictures, proof, scenarios, verdict
from harness.gates.browser.replay import Outcome
from harness.gates.browser.session import Run
from harness.gates.report import Report
from harness.gates.work import Promise, Work
from harness.system.documents.diagnosis import suggestion
from harness.system.errors import BadInput
from harness.system.git import Repo
from harness.system.locks import lock
from harness.workspaces.provision import SetupFailed


def work_of(repo: Repo, config: Config, commit: str, tip: str, promises: tuple[Promise, ...]) -> Work:
    return Work(repo, config, repo.git("merge-base", tip, commit), commit, (commit,), promises)


def check_coverage(work: Work) -> Report:
    return coverage.run(work, order.COVERAGE)


def replay(
    repo: Repo, config: Config, commit: str, names: Sequence[str], url: str, update: bool, task: Work | None
) -> Iterator[Report]:
    """A report for each browser gate that has one of the scenarios named. No names means all.

    `task` is a worker's work, which hears now, and not after its review, if its scenarios show nothing.
    """
    suite = scenarios.load(repo, config, commit)
    if suite.invalid:
        raise BadInput("\n".join(suite.invalid.values()))
    if not suite.scenarios:
        raise BadInput(f"There are no scenarios in {SCENARIOS}/.\nWrite one with: /harness:scenario-create")
    by_file = {Path(each.path).name: name for name, each in suite.scenarios.items()}
    names = [by_file.get(Path(name).name, name) for name in names]
    for name in names:
        if name not in suite.scenarios:
            raise BadInput(f"There is no scenario '{name}'. {suggestion(name, list(suite.scenarios))}")
    for gate in config.browser_gates:
        known = suite.of(gate.name)
        if wanted := [name for name in known if name in names or not names]:
            run = Run(repo, config, gate, commit, repo.branch() or commit[:12], url)
            try:
                with lock(repo.lock_file("gate", gate.lock)) if gate.lock else nullcontext():
                    outcomes, log = run.replay(known, wanted, pictures.new_folder(repo))
                    recorded = [path for outcome in outcomes if (path := _record(repo, outcome, update))]
                    report = verdict.report(gate, outcomes, log)
                    # A baseline that was recorded just now is not in the commit.
                    if task and not (names or url or recorded):
                        report = proof.with_proof(task, run, report)
            except SetupFailed as error:
                yield Report(gate.name, str(error), outcome="error")
                continue
            yield replace(report, details=report.details | {"recorded": recorded})


def _record(repo: Repo, outcome: Outcome, update: bool) -> str:
    """Keep the screenshot as the baseline if there is none, or on request. A broken page never becomes one."""
    name = outcome.scenario.baseline(outcome.device)
    others = [finding for finding in outcome.findings if finding.file != name]
    if others or others == outcome.findings or not outcome.screenshot:
        return ""
    baseline = repo.root / name
    if baseline.exists() and not update:
        return ""
    baseline.parent.mkdir(parents=True, exist_ok=True)
    baseline.unlink(missing_ok=True)
    shutil.copyfile(outcome.screenshot, baseline)
    outcome.findings.clear()
    return name
