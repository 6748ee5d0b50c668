"""A tests gate whose command names no test. Its exit status still gates, and the report says that it proves less."""

from __future__ import annotations

from functools import partial

from harness.config.settings import Gate
from harness.gates import overlay
from harness.gates.report import Finding, Report
from harness.gates.tests import declared, findings, printed, promised, proof, unread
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
    ending = _bad_ending(gate, base, head)
    if not ending and not sides.changes and printed.has_no_summary(dict(base.printed), dict(head.printed)):
        ending = "exited 0 before it had counted its tests, as when one never finishes"
    if ending:
        failure = Finding(Severity.P0, f"`{one_line(gate.tests)}` {ending}", detail=head.output)
        if not suite.is_fresh(work.base) and suite.execute(work.base).status:
            summary = "it used to pass on the base and no longer does, so the machine has changed"
            return Report(gate.name, summary, (failure,), "error")
        return Report(gate.name, PROVES_LESS, (failure, note))
    doubts = _doubts(suite, sides, base) or _deleted_files(suite, sides, base)
    excuses = {
        test: f"{promise.task} declared it in changes_tests"
        for promise in work.promises
        for test in declared.excused(promise, doubts, partial(sides.read, work.base))
    }
    held = findings.holds(doubts, "changed_test", unread.UNCHECKED, doubts.__getitem__, excuses)
    if not doubts and printed.has_fewer(dict(base.printed), dict(head.printed)):
        summary = f"`{one_line(gate.tests)}` counts fewer tests than on the base, so some were lost or never finished"
        detail = f"On the base:\n{tail(base.output, 800)}\nOn the work:\n{tail(head.output, 800)}"
        held.append(Finding(Severity.P1, summary, detail=detail, hold="lost_test"))
    details = {}
    if work.promises:
        first = promised.wants_failing_test(work) and _fails_without_the_work(suite, sides, head)
        details["promised"] = promised.evidence_without_names(sides, first)
    return Report(gate.name, PROVES_LESS, (*held, note), details=details)


def _bad_ending(gate: Gate, base: Run, run: Run) -> str:
    """How the run failed, if it did."""
    if run.status:
        return f"timed out after {gate.timeout:g} seconds" if run.timed_out else f"exited {run.status}"
    sign = "" if base.status else printed.hidden_failure(dict(base.printed), dict(run.printed))
    return sign and f"exited 0, but {sign}"


def _doubts(suite: Suite, sides: Sides, base: Run) -> dict[Test, str]:
    """The files of the test side whose edits may hide a failure, each with the reason."""
    work, gate = sides.work, sides.gate
    changes = affected.weakening(sides)
    if gate.paths:
        changes = [change for change in changes if "/" not in change.path or matching(gate.paths, [change.path])]
    found = unread.with_tests_taken_out(work, [change.path for change in changes if change.status != "A"])
    if base.status:  # the old tests cannot be run, and any added line may be what turns the command green
        found |= {change.path: work.diff(change.path)[:2500] for change in changes if change.status == "M"}
    elif changes and _bad_ending(gate, base, crossed := suite.attempt(crossing.old_tests_on_new_code(sides))):
        failure = f"The old tests fail on the new code:\n{tail(crossed.output, 800)}"
        paths = found or [change.path for change in changes]
        found = {path: f"{work.diff(path)[:2500]}\n{failure}" for path in paths}
    return {(path, ""): reason for path, reason in found.items()}


def _deleted_files(suite: Suite, sides: Sides, base: Run) -> dict[Test, str]:
    """A test need not look like one. So any file may have been one, if the command fails once it is put back."""
    work, gate = sides.work, sides.gate
    paths = work.repo.names("diff-tree", "-r", "-M", "--name-only", "--diff-filter=D", work.base, work.head)
    if base.status or not (paths := matching(gate.paths, paths) if gate.paths else paths):
        return {}
    restored = suite.attempt(overlay.with_files(work.repo, work.head, work.base, paths, {}))
    if not _bad_ending(gate, base, restored):
        return {}
    reason = f"With the deleted files put back, the command fails on the new code:\n{tail(restored.output, 800)}"
    return {(path, ""): reason for path in paths}


def _fails_without_the_work(suite: Suite, sides: Sides, head: Run) -> bool:
    return bool(_bad_ending(sides.gate, head, suite.attempt(crossing.new_tests_on_old_code(sides))))
