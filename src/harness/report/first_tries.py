"""How many tasks were right the first time. Whatever came to light later counts against them."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from harness.engine.judging import late_faults
from harness.engine.judging.late_faults import LateFault
from harness.engine.state.history import History, Story
from harness.model.records import TaskState
from harness.system.text import one_line

FIRST_TRY = "on the first try"
REPAIR = "added as repairs"


class Tally(NamedTuple):
    tasks: dict[str, list[str]]  # the ids of those that have passed or failed, by how they fared

    @property
    def first(self) -> int:
        return len(self.tasks.get(FIRST_TRY, []))

    @property
    def judged(self) -> int:
        """Without the repairs, which nobody planned."""
        return sum(len(names) for outcome, names in self.tasks.items() if outcome != REPAIR)

    @property
    def others(self) -> list[str]:
        return [
            f"{outcome.capitalize()}: {one_line(', '.join(names), 120)}."
            for outcome, names in self.tasks.items()
            if outcome != FIRST_TRY
        ]

    def describe(self) -> str:
        return " ".join([f"{self.first} of {self.judged} {FIRST_TRY}.", *self.others])


def tally(history: History) -> Tally:
    faults, tasks = late_faults.by_task(history), defaultdict(list)
    for story in history.built:
        if outcome := _outcome(story, faults[story.task.id]):
            tasks[outcome].append(story.task.id)
    return Tally(dict(tasks))


def _outcome(story: Story, faults: list[LateFault]) -> str:
    task = story.task
    if task.spec.fixes:
        return REPAIR
    if any(fault.label for fault in faults):
        return "found broken later"
    if task.removed:
        return "taken off the branch"
    if not task.is_merged:
        if not task.spent and not story.rejections:
            return ""
        is_given_up = task.state in (TaskState.FAILED, TaskState.DROPPED)
        return "did not pass" if is_given_up else "still open after a first attempt"
    if task.spent or task.attempts > 1 or story.was_sent_back:
        return "took more than one attempt"
    return "part of a whole that failed its evaluation" if faults else FIRST_TRY
