"""Faults that came to light after a task had passed its gates, and the tasks that they are traced to."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from harness.engine.state.history import History, Story
from harness.gates.report import Finding
from harness.model.records import Task
from harness.model.severity import Severity
from harness.system.reach import reachable

MENDED = "mended"  # the event that a task gets when a later fix changes its code
FAULTY, BROKEN, FIXED = "found faulty", "found broken", "fixed later"
EVALUATOR_FOUND = "The evaluator found: "


class LateFault(NamedTuple):
    label: str  # empty where it could not be traced, and may be in any of several tasks
    text: str


def by_task(history: History) -> dict[str, list[LateFault]]:
    found: dict[str, list[LateFault]] = defaultdict(list)
    told: set[str] = set()  # the fixes whose fault is traced to a task
    for stage in (story for story in history.stories.values() if story.task.is_stage):
        for finding in _failures(stage):
            judged = _judged_by(history, stage.task)
            traced = _traced(history, finding, judged)
            fixes = _fixes(history, finding)
            if traced:
                told.update(fix.ref for fix in fixes)
            repairs = ", ".join(fix.id for fix in fixes if fix.is_merged)
            outcome = f" (repaired by {repairs})" if repairs else ""
            fault = LateFault(BROKEN if traced else "", EVALUATOR_FOUND + finding.summary + outcome)
            for story in traced or judged:
                found[story.task.id].append(fault)
    for story in history.built:
        own = found[story.task.id]
        for event in story.of_kind("audit")[-1:]:
            if event.data["verdict"] == "faulty":
                own.append(LateFault(FAULTY, f"{event.data['by']}, in an audit: {event.data['reason']}"))
        for event in story.of_kind(MENDED):
            if event.data["by"] not in told:
                own.append(LateFault(FIXED, f"{event.data['by']} had to change its code: {event.data['title']}"))
    return found


def failed_criteria(text: str) -> set[str]:
    """The names of those that an evaluator's finding says are failed."""
    return set(re.findall(r"^Criterion (\S+) fails: ", text, re.MULTILINE))


def _failures(stage: Story) -> list[Finding]:
    """What failed any of its evaluations, even if a person then accepted that."""
    evaluations = [report for reports in stage.reports for report in reports if "criteria" in report.details]
    findings = [each for report in evaluations for each in report.findings if each.severity != Severity.P2]
    return list({finding.id: finding for finding in findings}.values())


def _judged_by(history: History, stage: Task) -> list[Story]:
    """The merged work that an evaluation saw. A repair is not what caused the fault that it is for."""
    names = reachable(stage.needs, lambda name: history.stories[name].task.needs)
    stories = (history.stories[name] for name in names)
    return [each for each in stories if each.task.merged and not each.task.is_stage and not each.task.spec.fixes]


def _fixes(history: History, finding: Finding) -> list[Task]:
    return [each.task for each in history.built if each.task.spec.fixes and finding.id in each.task.spec.description]


def _traced(history: History, finding: Finding, judged: list[Story]) -> list[Story]:
    """By the best evidence that there is: the code that its fix changed, the criteria that it fails, or its file.

    A fix may also change lines that were right, so where the first two agree on some tasks, only those count.
    Where they agree on none, both count: one task wrote the lines, and the other did not keep its promise.
    """
    fixes = {fix.ref for fix in _fixes(history, finding)}
    failed = failed_criteria(f"{finding.summary}\n{finding.detail}")
    mended = {story.task.id for story in judged if any(event.data["by"] in fixes for event in story.of_kind(MENDED))}
    unmet = {story.task.id for story in judged if failed & _promised(story.task)}
    blamed = (mended & unmet) or (mended | unmet)
    return [story for story in judged if story.task.id in blamed] or [
        story for story in judged if finding.file and finding.file in history.changed[story.task.id]
    ]


def _promised(task: Task) -> set[str]:
    """The names that an evaluator knows its criteria by."""
    return {*task.spec.covers, *(f"{task.id}.{number + 1}" for number in range(len(task.spec.criteria)))}
