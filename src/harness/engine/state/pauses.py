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


def in_force(config: Config) -> list[str]:
    return [name for name in QUESTIONS if config.approvals.iterate.get(name) != "auto"]


def hold(store: Store, mission: Mission, task: Task, *names: str) -> bool:
    """Hold the task at the first of these pauses that the person has not passed for this very commit."""
    names = tuple(name for name in names if mission.iteration and name in mission.iteration.pauses)
    name = next((name for name in names if _PREFIX + name not in rounds.current(store, task).cleared), None)
    if name is None:
        return False
    question = f"Paused at {name}. {QUESTIONS[name]}"
    states.record(store, task, Held(HoldKind.DECISION, question, back=TaskState.SUBMITTED, findings=(_PREFIX + name,)))
    with store.editing(mission) as mission:
        mission.shown = not mission.owner
    return True


def current(mission: Mission, task: Task) -> str:
    """The pause that it is held at, if any."""
    if mission.state == MissionState.AWAITING_APPROVAL:
        return "plan"
    held = [finding.removeprefix(_PREFIX) for finding in task.hold.findings] if task.hold else []
    return next((name for name in held if name in QUESTIONS), "")
