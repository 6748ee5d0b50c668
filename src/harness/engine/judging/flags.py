"""Why a task deserves a person's eyes. A merged task with no flag is cleared."""

from __future__ import annotations

from typing import NamedTuple

from harness.engine.building.attempts import unexpected
from harness.engine.judging import late_faults
from harness.engine.state.history import History, Sighting, Story, is_review
from harness.gates.report import Report
from harness.gates.tests.reach.verdict import unproven_in
from harness.model.records import TaskState
from harness.model.severity import Severity
from harness.system.text import one_line

UNFINISHED = (TaskState.HELD, TaskState.FAILED, TaskState.DROPPED, TaskState.BLOCKED)  # the most pressing first
_QUESTIONS = {
    "rules": "rules changed",
    "confidence": "reviewer unsure",
    "changed_test": "test changed",
    "weakened_gate": "gate weakened",
    "lost_scenario": "scenario changed",
    "unverified": "not verified",
    "secret": "looks like a secret",
    "runner_detected": "detects the tests",
    "test_answered": "answers a test",
    "rigged_comparison": "rigged comparison",
    "narrowed_equality": "field left out of equality",
    "swallowed_error": "error swallowed",
    "suppression": "check silenced",
}
# The most serious first. Any other label ranks as the empty one does.
_RANKS = (
    *UNFINISHED,
    *("P0 open", late_faults.FAULTY, "P1 open", "P0 repaired", late_faults.BROKEN, "P1 let stand", ""),
    *(late_faults.FIXED, "P1 repaired", "sent back", "outside its paths", "flaky test", "looks different"),
    *("rules changed", "test changed", "scenario changed"),
)


class Flag(NamedTuple):
    label: str
    text: str
    sighting: Sighting | None = None

    @property
    def rank(self) -> int:
        """The lower, the more serious. A question that is still open is why its task is held."""
        if self.sighting and self.sighting.finding.holds:
            return _RANKS.index("P1 open")
        return _RANKS.index(self.label if self.label in _RANKS else "")


def by_task(history: History) -> dict[str, list[Flag]]:
    """Each task's flags, the most serious first."""
    late = late_faults.by_task(history)
    found = {}
    for name, story in history.stories.items():
        own = [*_own(history, story), *(Flag(*fault) for fault in late[name] if fault.label)]
        found[name] = sorted(own, key=lambda flag: flag.rank)
    return found


def _own(history: History, story: Story) -> list[Flag]:
    task = story.task
    found = [Flag(task.state, task.reason)] if task.state in UNFINISHED else []
    for seen in story.sightings:
        if label := _label(seen, stuck=task.state in UNFINISHED):
            found.append(Flag(label, seen.finding.summary, seen))
    found += [
        Flag("sent back", f"{event.data['by']}: {event.data['comment']}")
        for event in story.of_kind("approval")
        if event.data["decision"] == "send_back"
    ]
    if task.spec.paths and (strays := unexpected(task, history.changed[task.id])):
        found.append(Flag("outside its paths", one_line(f"It also changes {', '.join(strays)}.", 400)))
    if (unproven := unproven_in(story.latest)) and not any(map(is_review, story.latest)):
        found.append(Flag("not proven", one_line("; ".join(unproven), 400)))
    return found + [flag for report in story.latest for flag in _warnings(report)]


def _warnings(report: Report) -> list[Flag]:
    """What a program noticed and let through, which nobody has looked at."""
    scenarios = report.details.get("scenarios", [])
    noticed = {
        "flaky test": report.details.get("tests", {}).get("names", {}).get("flaky", []),
        "looks different": [f"{run['id']} on {run['device']}" for run in scenarios if run["verdict"] == "drifted"],
    }
    return [Flag(label, one_line(", ".join(names), 400)) for label, names in noticed.items() if names]


def _label(seen: Sighting, *, stuck: bool) -> str:
    """How to flag a finding for a person. Empty where nobody need look, as at a mended test or a matter of taste."""
    finding = seen.finding
    if finding.hold:
        return _QUESTIONS.get(finding.hold, "question") if seen.fate != "repaired" else ""
    # What a reviewer calls a P0 got past every program, so its repair has only had that reviewer's look.
    is_grave = finding.severity == Severity.P0 and (stuck if seen.fate == "open" else seen.reviewed)
    if finding.severity == Severity.P1 or is_grave:
        return f"{finding.severity} {'let stand' if seen.fate == 'excused' else seen.fate}"
    return ""


def cleared(history: History) -> set[str]:
    """The refs of the tasks that merged with no flag."""
    raised = by_task(history)
    return {story.task.ref for story in history.built if story.task.merged and not raised[story.task.id]}
