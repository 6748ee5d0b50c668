"""Hold work that passes a gate only because it changed what the gate reads."""

from __future__ import annotations

import re
from dataclasses import replace

from harness.config.settings import Gate
from harness.gates import command
from harness.gates.report import Finding, Report
from harness.gates.tests.suite import Suite
from harness.gates.weakening import names
from harness.gates.weakening.inputs import Inputs
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system.text import clipped, digest, one_line, tail
from harness.workspaces.provision import SetupFailed

HOLD = "weakened_gate"
_NOT_THERE = re.compile(
    r"[Mm]issing script|No rule to make target|no makefile found|No justfile found|does not contain recipe"
    r"|(?:sh|bash|env): .*(?:not found|No such file)|cannot open .*No such file|can't open file|Could not read package"
    # tsc and ESLint do not run at all without settings.
    r"|tsc: The TypeScript Compiler|error TS505[78]|ESLint couldn't find an? (?:configuration|eslint\.config)"
)
# Signs that a test command can fail for more than its tests.
_CHECKER = re.compile(r"lint|\b(tsc|tsd|xo|standard|biome|prettier|mypy|pyright|ruff|flake8|black|clippy|vet|c8|nyc)\b")
_THRESHOLD = re.compile(r"fail[-_]under|[tT]hreshold|check-?[cC]overage|test-coverage-")


def checked(work: Work, gate: Gate, report: Report) -> Report:
    """`report`, once the base's version of whatever the work changed in the gate has had its say."""
    # A report that is held counts too: a yes to its question would otherwise pass the weakened gate unseen.
    if report.status not in ("passed", "held") or not any(map(names.may_be_input, work.changed)) or work.is_first_code:
        return report
    inputs = Inputs(work, gate.run or gate.tests)
    asked_about = {finding.file for finding in report.findings if finding.holds}
    if inputs.restored.keys() <= asked_about or (gate.kind == "tests" and not _judges_more_than_tests(inputs)):
        return report
    files = one_line(", ".join(sorted(inputs.restored)), 200)
    failure = _failure(work, gate, inputs.on_new_code())
    # An upgraded tool may refuse its old settings. Then the old tool judges with them.
    if not failure or (inputs.dependencies and not _failure(work, gate, inputs.on_new_code(old_dependencies=True))):
        note = f"it also passes with the base's {files}" if report.status == "passed" else ""
        return replace(report, summary="; ".join(filter(None, [report.summary, note])))
    if _NOT_THERE.search(failure) and _NOT_THERE.search(_failure(work, gate, work.base)):
        return report  # the work brings the gate's script or first settings, so there is no older one to weaken
    if work.is_scaffold and _failure(work, gate, work.base):
        return report  # the gate waited for the scaffold
    return replace(report, findings=(*report.findings, _question(work, gate, inputs, files, failure)))


def _judges_more_than_tests(inputs: Inputs) -> bool:
    """What a runner's settings do to the tests themselves, the run of the old tests has shown."""
    if _CHECKER.search(inputs.commands) or _THRESHOLD.search(inputs.commands):
        return True
    if any(_THRESHOLD.search(inputs.old(path)) for path in inputs.settings):
        return True
    return any(path in inputs.scripts for path in inputs.restored)


def _failure(work: Work, gate: Gate, commit: str) -> str:
    """How the gate fails on the commit. Empty if it passes."""
    try:
        if gate.kind == "command":
            return command.failure_on(work, gate, commit)
        suite = Suite(work, gate)
        run = suite.run(commit, rerun=False)
        own = suite.run(work.head, rerun=False) if run.failed else run
    except SetupFailed as error:
        return error.output or str(error)
    if run.failed - own.failed:
        return ""  # a new test may need new settings, and the old tests have had their own run
    if run.failed and own.status:
        return ""  # the red tests that were accepted set the exit status
    if run.status or run.timed_out:
        return f"{run.output}\nIt {command.ending(gate, run.status, run.timed_out)}."
    suite.save()
    return ""


def _question(work: Work, gate: Gate, inputs: Inputs, files: str, failure: str) -> Finding:
    paths = sorted(inputs.restored)
    edits = "\n".join(map(work.diff, paths))
    shown = [line for line in edits.splitlines() if not line.startswith(("diff ", "index ", "--- "))]
    # The edit is in the summary, and so in the finding's id: a yes to one covers no other.
    content = digest(*(line for line in shown if line.startswith(("+", "-"))))[:8]
    summary = f"`{gate.name}` passes only because the work changed {files} (edit {content})"
    edit = clipped("\n".join(shown), 2000)
    detail = f"{edit}\nWith the base's version, on the new code:\n{tail(failure.strip(), 2000)}"
    return Finding(Severity.P1, summary, detail=detail, hold=HOLD)
