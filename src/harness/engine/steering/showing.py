"""Whether a person has seen what waits for their yes. It is apart from `approvals`, which is slow to load."""

from __future__ import annotations

from harness.door.ledger import Action
from harness.engine.state import pauses
from harness.model.records import Mission, MissionState, Task
from harness.system.store import Store


def mark_shown(store: Store, mission: Mission) -> None:
    with store.editing(mission) as mission:
        mission.shown = True


def mark_all_unshown(store: Store) -> None:
    """Whatever waits for a yes is then shown again before it can get one."""
    with store.transaction():
        for mission in (each for each in store.all(Mission) if each.is_open):
            is_paused = mission.iteration and any(pauses.current(mission, task) for task in store.all(Task, mission.id))
            if mission.state == MissionState.AWAITING_APPROVAL or mission.amendment or is_paused:
                mission.shown = False
                store.put(mission)
        for action in store.all(Action, state="requested"):
            action.shown = False
            store.put(action)
