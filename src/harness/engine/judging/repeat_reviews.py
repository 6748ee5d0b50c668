"""Which reviewers need not read a task again, because what has changed since they passed it is not theirs to judge."""

from __future__ import annotations

import re
from collections.abc import Mapping

from harness.config import config_digest
from harness.config.settings import Gate
from harness.engine.state import rounds
from harness.gates import graph, reviewer_choice
from harness.gates.report import Report
from harness.gates.work import Work
from harness.knowledge.imports import language
from harness.model.records import Round, Task
from harness.system.diffs import replayed
from harness.system.store import Store

_PASSED_ROUND = "passed_round"
# Source files that say how the rest is built or deployed.
_BUILD_SOURCE = re.compile(r"config|settings|migrat|(^|/)(setup\.py|build\.\w+)$|\.(ba)?sh$", re.IGNORECASE)


def spared(store: Store, work: Work, task: Task, round: Round, reports: Mapping[str, Report]) -> dict[str, Report]:
    """A skipped report for each such reviewer whose turn it is."""
    due = [gate for gate in graph.due_reviews(work, reports) if reviewer_choice.is_chosen_by_code(gate)]
    if any(each.holds and each.hold == "changed_test" for report in reports.values() for each in report.findings):
        # Only a reviewer of this round can clear a changed test without a person.
        due = [gate for gate in due if gate.agent == reviewer_choice.BUILD]
    found = {}
    for gate in due:
        last = _last_pass(store, task, round, gate)
        if last and (reason := _why_not_again(work, gate, last)):
            number = int(last.id.rpartition("#")[2])
            summary = f"it passed round {number}, and since then {reason}"
            found[gate.name] = Report(gate.name, summary, outcome="skipped", details={_PASSED_ROUND: number})
    return found


def is_spared(report: Report) -> bool:
    return _PASSED_ROUND in report.details


def _last_pass(store: Store, task: Task, round: Round, gate: Gate) -> Round | None:
    """The last round that the reviewer read, if it let that one through."""
    for old in reversed(rounds.earlier(store, task)):
        report = rounds.reports(task, old).get(gate.name)
        if report and report.outcome == "judged":
            was_read = gate.name in old.bindings and config_digest.holds(old, round.gates, gate.name)
            return old if was_read and report.status == "passed" else None
    return None


def _why_not_again(work: Work, gate: Gate, last: Round) -> str:
    repo = work.repo
    if not repo.resolve(f"{last.head}^{{commit}}"):
        return ""
    before = replayed(repo, last.base, last.head, work.base)
    changed = {*repo.changed(before.tree, work.head), *before.conflicts}
    if not changed:
        return "the task's own change is the same"
    only_resolved = changed == set(before.conflicts)
    if gate.agent == reviewer_choice.BUILD and only_resolved and all(map(_is_plain_source, changed)):
        return "only files with a conflict have changed, and none is a manifest or a setting"
    return reviewer_choice.why_not_needed(repo, gate, before.tree, work.head, changed)


def _is_plain_source(path: str) -> bool:
    return reviewer_choice.is_documentation(path) or (bool(language(path)) and not _BUILD_SOURCE.search(path))
