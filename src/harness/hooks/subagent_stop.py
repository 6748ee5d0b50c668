"""SubagentStop: remind an agent once of what it owes, and note when one that delivered is gone.

This event is no proof of death: it also fires while an agent waits for a background command.
"""

from __future__ import annotations

from pathlib import Path

from harness.guard import turns
from harness.hooks import stop
from harness.hooks.events import read_meters, running_tasks, serve_project
from harness.mission import agents, ownership, sessions
from harness.project import Project
from harness.record import Json


def handle(project: Project, event: Json) -> Json | None:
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
        if agent.state == "delivered":
            agents.end(project, agent, "own")
        elif (agent.gate or agent.state == "working") and not event.get("stop_hook_active"):
            verb = "review" if agent.gate else "submit"
            owed = f"harness {verb} {agent.mission}/{agent.task}"
            reason = f"Nothing counts until you run: {owed}\nIf you cannot, say why and stop."
            return {"decision": "block", "reason": reason}
    return None


def main() -> int:
    return serve_project(handle)
