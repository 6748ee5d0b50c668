"""What is worth waking a session for: a question, a mission's end, or agents that a lead has to start."""

from __future__ import annotations

import time
from dataclasses import replace

from harness.engine.scheduling import notify, schedule
from harness.engine.state.handovers import Handover
from harness.model import decisions
from harness.model.records import OVER, Mission, MissionState, Task, TaskState
from harness.project import Project

FOR_THE_PERSON, FOR_THE_LEAD = "person", "lead"
TIDYING_SECONDS = 60  # after which a failure is told although the mission has not ended


def of(project: Project, mission: Mission, handover: Handover) -> dict[str, str]:
    """Whom each piece of news is for, by a key that stays the same for as long as it applies."""
    if mission.state == MissionState.STOPPED:  # by the person, who knows
        return {}
    # Whoever proposed an amendment is there, and is shown it.
    amending = decisions.of_plan(mission).question
    notices = notify.notices(project, mission)
    found = {key: FOR_THE_PERSON for key, notice in notices.items() if not notice["message"].endswith(amending)}
    if handover.leads and mission.owner:
        for task, role, gate in schedule.agenda(project, mission).starts:
            if not role.runs_apart:
                found[f"{task.id} {gate} {task.round} {task.attempts} {sum(task.faults.values())}"] = FOR_THE_LEAD
    return found


def is_about_to_end(project: Project, mission: Mission) -> bool:
    """Its last task has failed and the driver is tidying up. The failure and the end are one piece of news."""
    states = {task.state for task in project.store.view(Task, mission.id)}
    if not mission.is_running or TaskState.FAILED not in states or not states.issubset(OVER):
        return False
    return time.time() < project.store.events(mission.id, kind="transition")[-1].at + TIDYING_SECONDS


def take(project: Project, mission: Mission) -> set[str]:
    """Whom there is something new for. It then counts as told."""
    store = project.store
    # In one step: an answer that came between the reads would make the old question look like a new one.
    with store.transaction():
        if (handover := store.get(Handover, mission.id)) is None:
            return set()
        mission = store.fresh(mission)
        found = of(project, mission, handover)
        store.put(replace(handover, told=list(found), over=not mission.is_open))
    return {reader for key, reader in found.items() if key not in handover.told}
