"""A mission that is running, but whose lead has gone quiet. It has a `reason` for as long as that lasts."""

from __future__ import annotations

from dataclasses import replace

from harness.engine.building import api_failures
from harness.engine.steering import control
from harness.model.causes import Cause
from harness.model.records import Mission, MissionState
from harness.model.transitions import FAULT_BOUNDS
from harness.project import Project

ENDED = "The session that drove it has ended."


def failed(project: Project, mission: Mission, cause: Cause, reason: str, *, wakes: bool) -> None:
    """The lead's turn ended in an API error. Its agents may be well, so only what stops them too is a pause."""
    if cause in api_failures.FREE:
        api_failures.pause(project, mission.id, cause, reason)
    else:
        outlook = ", and harness will try to wake it" if wakes else ""
        note(project, mission, f"Its lead's turn failed{outlook}. {reason}")


def note(project: Project, mission: Mission, reason: str) -> None:
    """Record why the lead has stalled. An empty reason says that it is back."""
    store = project.store
    if control.is_driven(project, mission):
        return
    with store.transaction():
        now = store.fresh(mission)
        if (now.state, now.owner) == (MissionState.RUNNING, mission.owner) and now.reason != reason:
            store.put(replace(now, reason=reason, wakings=now.wakings if reason else 0))
            if reason:
                store.log("stalled", mission.id, reason=reason)


def next_waking(project: Project, mission: Mission, reason: str) -> float | None:
    """The seconds to wait before waking the lead, or None once that is futile and the mission has paused."""
    store, bound = project.store, FAULT_BOUNDS[Cause.TRANSIENT]
    with store.transaction():
        mission = store.fresh(mission)
        if not mission.is_running:
            return None
        if mission.wakings >= bound:
            api_failures.pause(
                project, mission.id, Cause.TRANSIENT, f"Its lead's turn failed {bound + 1} times. {reason}"
            )
            return None
        store.put(replace(mission, wakings=mission.wakings + 1))
    return api_failures.delay(project, 2**mission.wakings)
