"""Where a change that is made with the person present waits for them."""

from __future__ import annotations

from harness.config.settings import Config
from harness.engine.state import rounds, states
from harness.model.events import Held
from harness.model.records import HoldKind, Mission, MissionState, Task, TaskState
from harness.system.store import Store

QUESTIONS = {
    "plan": "Is this the change that you want?",
    "work": "Is the change right? The gates and reviewers come next.",
    "review": "It passed the gates and reviews. Is there anything in their reports to act on?",
    "summary": "Merge it, with this summary?",
}
_PREFIX = "pause: "


def in_force(config: Config, *, trivial: bool = False) -> list[str]:
    """A trivial change keeps one approval, as late as may be, and the pause for what a reviewer found."""
    names = [name for name in QUESTIONS if config.approvals.iterate.get(name) != "auto"]
    if not trivial:
        return names
    only = next((name for name in ("summary", "work", "plan") if name in names), "")
    return [name for name in names if name in (only, "review")]


def hold(store: Store, mission: Mission, task: Task, *names: str) -> bool:
    """Hold the task at these pauses, unless the person has passed them for this very commit. One yes passes all."""
    due = [name for name in names if _is_due(store, mission, task, name)]
    if not due:
        return False
    question = f"Paused at {due[0]}. {' '.join(QUESTIONS[name] for name in due)}"
    keys = tuple(_PREFIX + name for name in due)
    states.record(store, task, Held(HoldKind.DECISION, question, back=TaskState.SUBMITTED, findings=keys))
    with store.editing(mission) as mission:
        mission.shown = not mission.owner
    return True


def _is_due(store: Store, mission: Mission, task: Task, name: str) -> bool:
    if not mission.iteration or _PREFIX + name in rounds.current(store, task).cleared:
        return False
    if name == "work" and mission.iteration.new_plan:
        return True
    if name == "review" and not any(report.findings for report in rounds.latest_reports(store, task)):
        return False
    return name in mission.iteration.pauses


def held_at(mission: Mission, task: Task) -> list[str]:
    if mission.state == MissionState.AWAITING_APPROVAL:
        return ["plan"]
    held = [finding.removeprefix(_PREFIX) for finding in task.hold.findings] if task.hold else []
    return [name for name in held if name in QUESTIONS]


def current(mission: Mission, task: Task) -> str:
    """The first pause that it is held at, if any."""
    return next(iter(held_at(mission, task)), "")
