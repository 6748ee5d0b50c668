"""What a finished mission has to teach: its failures, and the findings that could become lessons."""

from __future__ import annotations

import time
from typing import NamedTuple

from harness.engine.state.history import History, Sighting
from harness.knowledge import lessons
from harness.knowledge.lessons import Solution
from harness.learning import wording
from harness.model.records import TASK_STALLED, Mission
from harness.model.severity import Severity
from harness.system.text import one_line

MAX_ITEMS = 40  # of each kind in one solution file, which somebody has to read
# The causes that need no judgement, by the kind of fault.
_CAUSES = {
    "conflict": "collision",
    "moved": "collision",
    "permission": "unsafe_permissions",
    "setup": "missing_context_or_tool",
}


class Failure(NamedTuple):
    id: str
    what: str
    cause: str  # empty where it takes judgement
    teaches: bool = False  # a stall or a refusal, which no finding accounts for


def solution_file(mission: Mission) -> str:
    day = time.strftime("%Y-%m-%d", time.gmtime(mission.created))
    return f"{lessons.FOLDER}/{'-'.join(filter(None, (day, mission.id, wording.slug(mission.title))))}.md"


def teaches(seen: Sighting) -> bool:
    """Whether a finding is worth a lesson: a P1 or a reviewer's, that is no question and was not waived."""
    finding = seen.finding
    wanted = finding.severity == Severity.P1 or seen.reviewed
    return wanted and not finding.hold and not finding.excused.startswith("waived")


def findings(history: History) -> dict[str, Sighting]:
    """By id, the worst first."""
    seen = [each for story in history.stories.values() for each in story.sightings if teaches(each)]
    found: dict[str, Sighting] = {}
    for each in sorted(seen, key=lambda each: each.finding.severity):
        found.setdefault(each.finding.id, each)
    return found


def failures(history: History) -> list[Failure]:
    found = []
    for name, story in history.stories.items():
        own: dict[str, str] = {}
        for event in story.events:
            if event.kind == "fault":
                own[one_line(event.data["reason"], 300)] = _CAUSES.get(event.data["kind"], "")
            elif event.kind == "transition" and event.data["new"] in ("rejected", "failed", "dropped"):
                # A grant moves a failed task back with the same reason, and an interruption is nobody's failure.
                if event.data["old"] != "failed" and "was interrupted" not in event.data["reason"]:
                    own.setdefault(event.data["reason"], "")
            elif event.kind == "audit" and event.data["verdict"] == "faulty":
                own[one_line(f"An audit found a fault: {event.data['reason']}", 300)] = "weak_verification"
        for number, (what, cause) in enumerate(own.items(), 1):
            found.append(Failure(f"{name}-{number}", what, cause, teaches=what.startswith(TASK_STALLED)))
        if refused := dict.fromkeys(event.data["rule"] or event.data["reason"] for event in story.of_kind("refused")):
            what = one_line(f"Its agents were refused: {'; '.join(refused)}", 300)
            found.append(Failure(f"{name}-refused", what, _CAUSES["permission"], teaches=True))
    pauses = {event.data["reason"] for event in history.of_kind("mission") if event.data["new"] == "paused"}
    found += [Failure(f"mission-{n}", what, "budget_or_rate_limit") for n, what in enumerate(sorted(pauses), 1)]
    return found


def is_about(solution: Solution, mission: Mission) -> bool:
    """Whether the solution is this mission's. The base counts too, since mission ids begin again in each clone."""
    data = solution.document.data
    return bool(data["mission"] == mission.id and mission.base.startswith(data.get("base", "")))


def check(solution: Solution, history: History) -> None:
    """Refuse a solution that leaves part of the record out, or claims what is not in it."""
    document, known = solution.document, findings(history)
    classed = {failure.get("id") for failure in document.data.get("failures", [])}
    for number, lesson in enumerate(solution.lessons):
        for name in lesson.findings:
            if name not in known:
                problem = f"{history.mission.id} has no finding {name}, or it was waived or is a program's P0."
                document.fail(("lessons", number, "findings"), problem)
        for name in sorted(set(lesson.failures) - classed):
            document.fail(("lessons", number, "failures"), f"This file lists no failure with the id {name}.")
        worst = min((known[name].finding.severity for name in lesson.findings), default=lesson.severity)
        if worst != lesson.severity:
            document.fail(("lessons", number, "severity"), f"The record says {worst}. Write that.")
    covered = {name for lesson in solution.lessons for name in lesson.findings}
    owed = [name for name in list(known)[:MAX_ITEMS] if known[name].finding.severity != Severity.P0]
    if left := [name for name in owed if name not in covered]:
        fix = "Add each to a lesson's `findings`, or give it a lesson with `skip`."
        document.fail(("lessons",), f"No lesson accounts for {', '.join(left)}. {fix}")
    for failure in failures(history)[:MAX_ITEMS]:
        if failure.id not in classed:
            document.fail(("failures",), f"{failure.id} is missing. Add it, with its cause: {failure.what}")
