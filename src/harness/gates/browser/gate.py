"""The browser gate: replay every scenario against the work, and blame it only for what the base does not share."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path

from harness.config.settings import Gate
from harness.gates.browser import pictures, proof, scenarios, verdict
from harness.gates.browser.replay import Outcome
from harness.gates.browser.server import DidNotStart
from harness.gates.browser.session import Run
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.workspaces.provision import SetupFailed


def run(work: Work, gate: Gate, *, for_test: bool = False) -> Report:
    """Replay the gate's scenarios on the work. With `for_test`, one must stand in for a test. Raises SetupFailed."""
    suite = scenarios.load(work.repo, work.config, work.head)
    if suite.invalid:
        # The coverage check has rejected the work if the file is its own.
        raise SetupFailed("\n".join(suite.invalid.values()))
    if not (known := suite.of(gate.name)):
        return Report(gate.name, "there are no scenarios", outcome="skipped")
    replay = Run(work.repo, work.config, gate, work.head, _branch(work))
    try:
        outcomes, log = replay.replay(known, list(known), pictures.new_folder(work.repo))
    except DidNotStart as error:
        if not _broke_the_server(work, replay):
            raise
        fault = "does not start" if work.is_scaffold else "starts without this change, and not with it"
        summary = f"`{gate.serve}` {fault}"
        return Report(gate.name, findings=(Finding(Severity.P0, summary, detail=str(error)),))
    report = verdict.report(gate, outcomes, log)
    if report.status != "failed" or not gate.serve or not work.changed:
        return proof.with_proof(work, replay, report, for_test=for_test)
    inherited = _faults_of_base(replace(replay, commit=work.base), outcomes)
    reason = f"{work.config.branch} has this fault too"
    findings = (replace(each, excused=reason) if each.id in inherited else each for each in report.findings)
    own = replace(report, findings=tuple(findings))
    if own.status == "failed":
        return own
    summary = f"it fails the same way without this work. Fix that on {work.config.branch}, or fix the gate's set-up."
    return replace(report, summary=summary, outcome="error")


def _broke_the_server(work: Work, head: Run) -> bool:
    """Whether the base starts and the work, tried again, does not. A busy machine can slow any one start."""
    try:
        if work.is_scaffold:
            return not head.starts()
        return bool(work.changed) and replace(head, commit=work.base).starts() and not head.starts()
    except SetupFailed:
        return False


def _branch(work: Work) -> str:
    names = work.repo.git("for-each-ref", "--format=%(refname:short)", "--points-at", work.commits[0], "refs/heads")
    return next(iter(names.splitlines()), work.commits[0][:12])


def _faults_of_base(base: Run, outcomes: list[Outcome]) -> set[str]:
    """The ids of the findings that the base gets from the scenarios that failed, where it has the same ones."""
    known = scenarios.load(base.repo, base.config, base.commit).of(base.gate.name)
    if not any(each.verdict == "failed" and known.get(each.scenario.id) == each.scenario for each in outcomes):
        return set()
    # With those that ran before them, whose data they may have met.
    last = max(each.scenario.id for each in outcomes if each.verdict == "failed")
    with tempfile.TemporaryDirectory() as folder:
        try:
            before, _ = base.replay(known, [name for name in known if name <= last], Path(folder))
        except SetupFailed:
            return set()
    return {finding.id for outcome in before for finding in outcome.findings if finding.blocks}
