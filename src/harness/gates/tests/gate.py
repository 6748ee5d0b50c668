"""Judge the work by its suite, against the base's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

from harness.config.settings import Gate
from harness.gates.report import Finding, Report
from harness.gates.tests import (
    cross_checks,
    declared,
    exit_status,
    findings,
    kept_versions,
    known_failures,
    promised,
    proof,
    tally,
    unread,
)
from harness.gates.tests.changes import affected, rewrites
from harness.gates.tests.changes.sides import TEST_FILES, Sides
from harness.gates.tests.compare import Comparison, compare
from harness.gates.tests.moves import Moves
from harness.gates.tests.names import enclosing, leaf
from harness.gates.tests.results import Run, Test, label
from harness.gates.tests.suite import Suite
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system.globs import matching
from harness.system.text import count, failure
from harness.workspaces.provision import SetupFailed

_CHANGED = "was changed, and its old version now fails"


def run(work: Work, gate: Gate) -> Report:
    suite = Suite(work, gate)
    with suite.turn():
        judge = _Judge(work, gate, suite)
        report = judge.report()
        if report.status == "failed":
            suite.forget(work.head)
        if report.status != "error" and known_failures.UNACCEPTED not in report.details:
            suite.save(exit_status.is_all_there_is(gate, judge.base, judge.head))
    return replace(report, details={**report.details, "suite_runs": suite.full_runs})


class _Judge:
    def __init__(self, work: Work, gate: Gate, suite: Suite) -> None:
        self.work, self.gate, self.suite = work, gate, suite
        self.base = self._baseline()
        self.head = suite.run(work.head, known=self.base) if work.changed else self.base
        if self.head.runners and not (self.base.runners or self.base.status or suite.is_fresh(work.base)):
            # The base was judged by its exit status, and may name its tests on the machine as it is now.
            self.base = suite.execute(work.base)
            suite.replace(work.base, self.base)
        self.sides = Sides(work, gate, self.base.files | self.head.files)
        self.change = self._compare()

    def report(self) -> Report:
        if exit_status.is_all_there_is(self.gate, self.base, self.head):
            return exit_status.report(self.suite, self.sides, self.base, self.head)
        if drifted := self._drift():
            fix = "Mend it, or take today's results as the base's with: harness check --fresh"
            summary = f"tests that used to pass on the base no longer do, so the machine has changed. {fix}"
            return self._report(findings.failures(drifted, self.head.explain), summary, error=True)
        base, head, change = self.base, self.head, self.change
        unaccepted = known_failures.unaccepted(self.work.repo, self.gate, self._unmended())
        # With no work to charge, as on the protected branch itself, a red suite is simply red.
        found = findings.failures(change.broken if self.work.changed else unaccepted, head.explain)
        flaws, old_flaws = (proof.flaws(run, self.gate, self.sides.commands) for run in (head, base))
        command = f"`{self.gate.tests.strip()}`"
        blamed = [Finding(Severity.P0, f"{command} {flaw}", detail=detail) for flaw, detail in flaws.items()]
        if found:
            found += [finding for finding in blamed if finding.detail]
        elif flaws and not self._is_workers(flaws.keys() - old_flaws.keys()):
            flaw = next(iter(flaws))
            summary = f"it {flaw}, with or without this work. {proof.advice(flaw, head, self.gate)}"
            return self._report(blamed + findings.failures(head.failed, head.explain), summary, error=True)
        else:
            found += blamed

        lost = [*change.skipped, *change.gone]
        if found and unaccepted and not self.work.changed:
            found.append(known_failures.advice(self.work.repo, self.gate, unaccepted, base))
            return self._report(found, unaccepted=unaccepted)
        if found:
            # Where a file or the suite cannot load, a list of its tests adds nothing to the error.
            unrun = [test for test in lost if head.failed.keys().isdisjoint([*enclosing(test), (".", ""), ("", "")])]
            return self._report(found + findings.note(unrun, "passed on the base and did not run") + self._notes())
        found = self._holds()
        if unaccepted:
            found.append(known_failures.question(self.work.repo, unaccepted, base))
        known_failures.follow_moves(self.work.repo, self.gate, change.moved_red)
        report = self._report(found + self._notes(unaccepted), unaccepted=unaccepted)
        if self.work.promises:
            asked = promised.wants_failing_test(self.work)
            first = cross_checks.failing_first(self.suite, self.sides, base, head) if asked else []
            report.details["promised"] = promised.evidence(self.sides, base, head, first)
        return report

    def _baseline(self) -> Run:
        try:
            return self.suite.run(self.work.base)
        except SetupFailed as error:
            if not self.work.changed:
                raise
            # The work may be what brings the project its first manifest.
            return Run(status=1, output=str(error))

    def _compare(self) -> Comparison:
        old, new = (partial(self.sides.read, commit) for commit in (self.work.base, self.work.head))
        return compare(self.base, self.head, Moves(self.sides.edited, old, new))

    def _unmended(self) -> list[Test]:
        """The base's red tests, but for those that the work makes pass. To skip or delete one mends nothing."""
        head = self.head
        loaded = {place for file in {file for file, _ in head.passed} for place in (*enclosing((file, "")), (".", ""))}
        loaded |= {("", "")} if head.passed else set()
        arrived = {leaf(test) for test in self.change.new if test in head.passed}
        return [
            test
            for test in self.base.failed
            if test in head.failed or not (test in head.passed or test in loaded or leaf(test) in arrived)
        ]

    def _drift(self) -> list[Test]:
        """Tests whose cached result on the base no longer holds. Asked before the work is blamed or excused by it."""
        work, base, head, suite = self.work, self.base, self.head, self.suite
        if suite.is_fresh(work.base) or not suite.is_fresh(work.head) or not base.whole:
            return []
        doubts = [test for test in self.change.broken if test in base.passed]
        doubts += [test for test in self.change.skipped if test[0] not in work.changed]
        doubts += [test for test in self.change.still_red if head.messages.get(test) != base.messages.get(test)]
        unloaded = {file for file, name in self.change.broken if not name}
        doubts += [test for test in self.change.gone if test[0] in unloaded or not head.tests]
        if not doubts:
            return []

        def agrees(run: Run) -> bool:
            return all(run.passed[test] == base.passed[test] for test in doubts)

        if agrees(suite.execute(work.base, doubts)) or agrees(today := suite.execute(work.base)):
            return []
        if worse := [test for test in doubts if today.passed[test] < base.passed[test]]:
            return worse
        suite.replace(work.base, today)
        self.base = today
        self.change = self._compare()
        return []

    def _is_workers(self, new_flaws: set[str]) -> bool:
        if not self.base.tests and not self.head.tests:
            # Only a runner that harness can read could have shown the tests that the task was to bring.
            return bool(self.head.runners) and promised.wants_failing_test(self.work)
        return bool(new_flaws)

    def _holds(self) -> list[Finding]:
        weakened = cross_checks.weakened(self.suite, self.sides, self.base, self.head, self.change)
        self._spare_rewritten(weakened)
        work, change = self.work, self.change
        lost = [*change.skipped, *change.gone]
        kept = kept_versions.check(self.suite, self.sides, self.base, {file for file, _ in (*weakened, *lost)})
        shown_for: dict[str, Test] = {}

        def fate(test: Test) -> str:
            also = f"\nThe old version does not pass on the new code:\n{weakened[test]}" if test in weakened else ""
            return (
                f"It is {'skipped' if test in change.skipped else 'missing'}. Restore it, or a person must agree.{also}"
            )

        def edit(test: Test) -> str:
            # One edit to a helper can reach many tests.
            shown = cross_checks.before_and_after(self.sides, test, change.moved.get(test, test))
            if (first := shown_for.setdefault(shown, test)) != test:
                shown = f"The edit is the one shown for {label(first)}."
            return f"{shown}\nThe old version, on the new code:\n{failure(weakened[test], 800)}"

        changed = weakened.keys() - lost
        unseen = {(path, ""): diff for path, diff in unread.weakened_files(self.sides, self.head.runners).items()}
        read = partial(self.sides.read, work.base)
        excuses = {
            test: f"{promise.task} declared it in changes_tests"
            for promise in (work.promises if lost or changed or unseen or kept.broken else ())
            for test in declared.excused(promise, {*self.base.tests, *unseen, *kept.broken}, read)
        }
        found = findings.holds(lost, "lost_test", "passed on the base and no longer runs", fate, excuses)
        found += findings.holds(changed, "changed_test", _CHANGED, edit, excuses)
        found += findings.holds(unseen, "changed_test", unread.UNCHECKED, unseen.__getitem__, excuses)
        # In the same words, and so with the same id as when a mission's work is judged whole.
        found += findings.holds(kept.broken, "changed_test", _CHANGED, kept.broken.__getitem__, excuses)
        if kept.left_out:
            summary = f"The tests of {count(kept.left_out, 'earlier commit')} ran only in today's form, to save time"
            found.append(Finding(Severity.P2, summary))
        return found + self._without_baseline()

    def _spare_rewritten(self, weakened: Collection[Test]) -> None:
        """A test is not lost if it was rewritten and its old version passes on the new code."""
        if not (gone := self.change.gone.keys() - weakened):
            return
        tried = gone.intersection(affected.old_tests(self.sides, self.base))
        spared = rewrites.among(self.sides, tried, self.base, self.head)
        rest = Counter({test: number for test, number in self.change.gone.items() if test not in spared})
        self.change = replace(self.change, gone=rest)

    def _without_baseline(self) -> list[Finding]:
        if self.base.whole:
            return []
        edited = [change.path for change in self.sides.changes if change.status != "A" and change.side == "whole"]
        edited = [path for path in edited if path in self.head.files or matching(TEST_FILES, [path])]
        if not (edited := matching(self.gate.paths, edited) if self.gate.paths else edited):
            return []
        summary = "The suite does not run on the base, so nothing shows that these edits keep its tests"
        return [Finding(Severity.P1, summary, detail="\n".join([*edited[:50], self.base.output]), hold="no_baseline")]

    def _notes(self, asked_about: Collection[Test] = ()) -> list[Finding]:
        red = self.change.still_red.keys() - asked_about
        dropped = self.base.failed - self.head.passed - self.head.failed
        return [
            *findings.note(red, known_failures.NOT_CHARGED),
            *findings.note(self.head.flaky, "failed once and then passed: flaky"),
            *findings.note([test for test in dropped if test[1]], "failed on the base and did not run"),
        ]

    def _report(
        self, found: list[Finding], summary: str = "", error: bool = False, unaccepted: Collection[Test] = ()
    ) -> Report:
        tests = tally.details(self.base, self.head, self.change)
        details: dict[str, Any] = {"tests": tests}
        if unaccepted:
            details[known_failures.UNACCEPTED] = known_failures.names(unaccepted)
        if not summary:
            summary = tally.summary(tests)
            if runners := ", ".join(unread.runners(self.sides, self.head.runners)):
                summary += f"; of {runners}, only the exit status is seen"
        return Report(self.gate.name, summary, tuple(found), "error" if error else "judged", details=details)
