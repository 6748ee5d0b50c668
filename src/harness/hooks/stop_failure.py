"""StopFailure: a turn ended in an API error. That is never the worker's fault, and may pause the mission."""

from __future__ import annotations

from harness.hooks.events import read_meters, serve_project
from harness.mission import agents, checkpoint, ownership, sessions, setbacks
from harness.project import Project
from harness.record import Json


def handle(project: Project, event: Json) -> None:
    session, host_id = event["session_id"], event.get("agent_id")
    if not read_meters(project, event):
        return
    cause, reason = setbacks.of_api_error(event.get("last_assistant_message", ""), name=event.get("error", "unknown"))
    for agent in sessions.of_session(project, session):
        if agent.host_id == host_id:
            agents.end(project, agent, cause, reason)
    leads = not host_id or event.get("agent_type") == "harness:lead"
    for mission in ownership.owned(project, session):
        if leads and mission.kind == "plan" and cause in setbacks.FREE:
            setbacks.pause(project, mission.id, cause, reason)
        checkpoint.write(project, mission)


def main() -> int:
    return serve_project(handle)
