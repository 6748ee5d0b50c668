"""A tests gate whose command names no test. Its exit status still gates, and the report says that it proves less."""

from __future__ import annotations

from functools import partial

from harness.config.settings import Gate
from harness.gates.report import Finding, Report
from harness.gates.tests import declared, findings, promised, proof, unread
from harness.gates.tests.changes import affected, crossing
from harness.gates.tests.changes.sides import Sides
from harness.gates.tests.results import Run, Test
from harness.gates.tests.suite import Suite
from harness.model.severity import Severity
from harness.system.globs import matching
from harness.system.text import one_line, tail

PROVES_LESS = "judged by exit status alone, which proves less: no test is seen by name"


def is_all_there_is(gate: Gate, base: Run, head: Run) -> bool:
    """A command that has never exited 0 is badly set up, and a gate with `junit` or `require` asks for names."""
    wants_names = gate.junit is not None or bool(gate.require)
    return not (wants_names or base.runners or head.runners or (base.status and head.status))


def report(suite: Suite, sides: Sides, base: Run, head: Run) -> Report:
    work, gate = sides.work, sides.gate
    note = Finding(Severity.P2, "Nothing shows that any test ran, or that none was lost", detail=proof.HOW_TO_REPORT)
    if head.status:
        ending = f"timed out after {gate.timeout:g} seconds" if head.timed_out else f"exited {head.status}"
        failure = Finding(Severity.P0, f"`{one_line(gate.tests)}` {ending}", detail=head.output)
        if not suite.is_fresh(work.base) and suite.execute(work.base).status:
            summary = "it used to pass on the base and no longer does, so the machine has changed"
            return Report(gate.name, summary, (failure,), "error")
        return Report(gate.name, PROVES_LESS, (failure, note))
    doubts = _doubts(suite, sides, base)
    excuses = {
        test: f"{promise.task} declared it in changes_tests"
        for promise in work.promises
        for test in declared.excused(promise, doubts, partial(sides.read, work.base))
    }
    held = findings.holds(doubts, "changed_test", unread.UNCHECKED, doubts.__getitem__, excuses)
    details = {}
    if work.promises:
        first = promised.wants_failing_test(work) and _fails_without_the_work(suite, sides)
        details["promised"] = promised.evidence_without_names(sides, first)
    return Report(gate.name, PROVES_LESS, (*held, note), details=details)


def _doubts(suite: Suite, sides: Sides, base: Run) -> dict[Test, str]:
    """The files of the test side whose edits may hide a failure, each with the reason."""
    work, gate = sides.work, sides.gate
    changes = affected.weakening(sides)
    if gate.paths:
        changes = [change for change in changes if "/" not in change.path or matching(gate.paths, [change.path])]
    found = unread.with_tests_taken_out(work, [change.path for change in changes if change.status != "A"])
    if base.status:  # the old tests cannot be run, and any added line may be what turns the command green
        found |= {change.path: work.diff(change.path)[:2500] for change in changes if change.status == "M"}
    elif changes and (crossed := suite.attempt(crossing.old_tests_on_new_code(sides))).status:
        failure = f"The old tests fail on the new code:\n{tail(crossed.output, 800)}"
        paths = found or [change.path for change in changes]
        found = {path: f"{work.diff(path)[:2500]}\n{failure}" for path in paths}
    return {(path, ""): reason for path, reason in found.items()}


def _fails_without_the_work(suite: Suite, sides: Sides) -> bool:
    return bool(suite.attempt(crossing.new_tests_on_old_code(sides)).status)
