"""The check that comes before any review: scenarios are valid, none is lost, and each UI change has one."""

from __future__ import annotations

from collections.abc import Iterator

from harness.config.settings import Gate
from harness.gates.browser import changes, how_to, scenarios
from harness.gates.browser.how_to import MAX_NEW
from harness.gates.browser.scenarios import Suite
from harness.gates.browser.weakening import losses
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system.globs import matching
from harness.system.text import count, digest, one_line


def run(work: Work, gate: Gate) -> Report:
    base = scenarios.load(work.repo, work.config, work.base)
    head = scenarios.load(work.repo, work.config, work.head)
    findings = (
        *(
            Finding(Severity.P1, problem, path)
            for path, problems in head.invalid.items()
            if base.invalid.get(path) != problems
            for problem in problems.splitlines()
        ),
        *_uncovered(work, head),
        *_unfinished(work, base, head),
        *_lost(work, base, head),
    )
    new = len(head.scenarios.keys() - base.scenarios.keys())
    return Report(gate.name, f"{count(len(head.scenarios), 'scenario')}, {new} new", findings)


def _uncovered(work: Work, head: Suite) -> Iterator[Finding]:
    if head.invalid:
        return  # the file that cannot be read may be the one that covers the change
    uncovered = False
    for gate in work.config.browser_gates:
        files = changes.ui_files(work, gate)
        covered = {path for scenario in head.of(gate.name).values() for path in matching(scenario.covers, files)}
        if missing := [path for path in files if path not in covered]:
            uncovered = True
            summary = f"No scenario covers {one_line(', '.join(missing))}"
            yield Finding(Severity.P1, summary, detail=how_to.write_scenario(missing))
    if (
        not uncovered
        and changes.owes_proof(work)
        and (files := changes.behaviour(work))
        and not changes.witnesses(work)
    ):
        summary = f"No new or changed scenario shows what changed in {one_line(', '.join(files))}"
        yield Finding(Severity.P1, summary, detail=f"{how_to.NEEDS_SCENARIO}\n{how_to.write_scenario(files)}")


def _unfinished(work: Work, base: Suite, head: Suite) -> Iterator[Finding]:
    new = sorted(head.scenarios.keys() - base.scenarios.keys())
    if len(new) > MAX_NEW * len(work.commits) and not any(promise.gathers for promise in work.promises):
        detail = f"New: {', '.join(new)}\nKeep the {MAX_NEW} that matter most. If all do, the task should be split."
        yield Finding(
            Severity.P1, f"The work adds {len(new)} scenarios, and the limit is {MAX_NEW} a task", detail=detail
        )
    for scenario in head.scenarios.values():
        missing = [device for device in scenario.devices if scenario.baseline(device) not in head.files]
        if scenario.visual and missing and scenario.path in work.changed:
            detail = f"Record it with `harness qa {scenario.id}`, look at the picture, and commit it."
            yield Finding(Severity.P1, f"{scenario.id} has no baseline for {missing[0]}", scenario.path, detail=detail)


def _lost(work: Work, base: Suite, head: Suite) -> Iterator[Finding]:
    declared = {name for promise in work.promises for name in promise.changes_tests}

    def question(name: str, path: str, summary: str, detail: str, version: str) -> Finding:
        excused = "the plan declared it" if declared & {name, path} else ""
        # A person's answer is remembered by the summary, and must not extend to a later, different change.
        summary += f" (version {digest(version)[:6]})" if version else ""
        return Finding(Severity.P1, summary, path, detail=detail, hold="lost_scenario", test=name, excused=excused)

    for name, old in base.scenarios.items():
        new = head.scenarios.get(name)
        if new is None and old.path not in head.invalid:
            yield question(name, old.path, f"The scenario {name} was deleted", "", "")
        elif new and new != old and (lost := losses(old, new, work.repo.files(work.head))):
            version = work.repo.resolve(f"{work.head}:{new.path}") or ""
            yield question(name, new.path, f"The scenario {name} may prove less", "\n".join(lost), version)
    owners = {each.baseline(device): name for name, each in base.scenarios.items() for device in each.devices}
    for path in sorted(set(base.files).intersection(work.changed) - {each.path for each in base.scenarios.values()}):
        blob = work.repo.resolve(f"{work.head}:{path}")
        if path in base.invalid and blob:
            continue  # a repair: the file proved nothing before
        noun = "baseline" if path in owners else "file"
        summary = f"The {noun} was {'replaced' if blob else 'deleted'}"
        yield question(owners.get(path, path), path, summary, "", blob or "")
