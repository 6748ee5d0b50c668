"""SubagentStop: hear an agent's last word, and note when one that delivered is gone.

This event is no proof of death: it also fires while an agent waits for a background command.
"""

from __future__ import annotations

from pathlib import Path

from harness.engine.building import reservations
from harness.engine.state import ownership
from harness.engine.steering import sessions
from harness.guard import turns
from harness.hooks import last_word, stop
from harness.hooks.events import project_hook, read_meters, running_tasks
from harness.model.causes import Cause
from harness.model.records import AgentState
from harness.project import Project
from harness.system.record import Json


@project_hook
def main(project: Project, event: Json) -> Json | None:
    session, host_id = event["session_id"], event.get("agent_id")
    if host_id:
        turns.end(project, host_id, own_work_in=Path(event["cwd"]))
    if not host_id or not read_meters(project, event):
        return None
    running = {name: task for name, task in running_tasks(event).items() if name != host_id}
    if event.get("agent_type") in stop.SCHEDULERS:
        sessions.reap(project, session, running, launcher=host_id)
        return stop.nudge(project, ownership.owned(project, session), running)
    for agent in sessions.of_session(project, session):
        if agent.host_id != host_id:
            continue
        if reminder := last_word.hear(project, agent, event):
            return reminder
        if project.store.fresh(agent).state == AgentState.DELIVERED:
            reservations.end(project, agent, Cause.OWN)
    return None
