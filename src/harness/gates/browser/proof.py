"""Whether a scenario of the work fails without the work, as a feature's or a fix's test must."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path
from posixpath import normpath

from harness.gates import overlay
from harness.gates.browser import changes, how_to, scenarios
from harness.gates.browser.replay import Outcome
from harness.gates.browser.scenarios import Scenario
from harness.gates.browser.server import DidNotStart
from harness.gates.browser.session import Run
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.workspaces.checkouts import can_set_up
from harness.workspaces.provision import SetupFailed


def with_proof(work: Work, head: Run, report: Report, *, for_test: bool = False) -> Report:
    """The report of a replay, with the answer. With `for_test`, no test shows the work. Raises SetupFailed."""
    if report.status != "passed" or changes.proving_gate(work) != head.gate.name:
        return report
    if not for_test and not changes.behaviour(work):
        return report
    own = [each for each in changes.witnesses(work) if each.gate in ("", head.gate.name)]
    drifting = {(run["id"], run["device"]) for run in report.details["scenarios"] if run["verdict"] == "drifted"}
    if shown := _shown(work, head, own, drifting):
        return replace(report, summary=f"{report.summary}; {shown}")
    detail = f"These pass with it and without it: {', '.join(each.id for each in own)}\n{how_to.NEEDS_SCENARIO}"
    if stale := sorted({each.id for each in own} & {name for name, _ in drifting}):
        detail += f"\nA baseline that the work does not match shows nothing. Run: harness qa --update {' '.join(stale)}"
    finding = Finding(Severity.P0, "No new or changed scenario fails without the work", detail=detail)
    return replace(report, findings=(finding, *report.findings))


def _shown(work: Work, head: Run, own: list[Scenario], drifting: set[tuple[str, str]]) -> str:
    """How the base differs, or nothing if the scenarios cannot tell it from the work."""
    if work.is_first_code:
        return "there is no app without the work"
    known = scenarios.load(work.repo, work.config, work.head).of(head.gate.name)
    names = {each.id for each in own}

    def tells(outcome: Outcome) -> bool:
        if outcome.verdict == "drifted" and (outcome.scenario.id, outcome.device) in drifting:
            return False  # it differs from its baseline with the work too
        return outcome.scenario.id in names and outcome.verdict in ("failed", "drifted")

    base = replace(head, commit=_base_with_scenarios(work, known))
    with tempfile.TemporaryDirectory() as folder:
        try:
            # With those that run before them, whose data they may need.
            outcomes, _ = base.replay(known, [name for name in known if name <= max(names)], Path(folder), until=tells)
        except SetupFailed as error:
            if isinstance(error, DidNotStart) or not can_set_up(base.repo, base.config, base.commit):
                return "the app does not start without the work"
            raise
    if telling := next(filter(tells, outcomes), None):
        return f"{telling.scenario.id} fails without the work"
    if skipped := next((each.skipped for each in outcomes if each.skipped), ""):
        raise SetupFailed(f"The scenarios could not be replayed without the work: {skipped}.")
    return ""


def _base_with_scenarios(work: Work, known: dict[str, Scenario]) -> str:
    """The base with the work's baselines and files to upload, so that nothing fails there for want of one."""
    paths = {each.baseline(device) for each in known.values() for device in each.devices}
    paths |= {normpath(step.args["file"]) for each in known.values() for step in each.steps if step.verb == "upload"}
    return overlay.with_files(work.repo, work.base, work.head, paths, {})
