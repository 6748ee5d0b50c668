"""StopFailure: a turn ended in an API error. That is never the worker's fault, and may pause the mission."""

from __future__ import annotations

from harness.engine.building import api_failures, reservations
from harness.engine.state import ownership
from harness.engine.steering import checkpoint, sessions, stalls
from harness.hooks.events import is_attended, project_hook, read_meters
from harness.model.causes import Cause
from harness.project import Project
from harness.system.record import Json


def cause_of(event: Json) -> tuple[Cause, str]:
    return api_failures.of_api_error(event.get("last_assistant_message", ""), name=event.get("error", "unknown"))


def can_wake(event: Json) -> bool:
    """`claude -p` exits with the turn that failed, and a subagent's end wakes whoever started it."""
    return is_attended() and not event.get("agent_id") and cause_of(event)[0] == Cause.TRANSIENT


@project_hook
def main(project: Project, event: Json) -> None:
    session, host_id = event["session_id"], event.get("agent_id")
    if not read_meters(project, event):
        return
    cause, reason = cause_of(event)
    for agent in sessions.of_session(project, session):
        if agent.host_id == host_id:
            reservations.end(project, agent, cause, reason)
    if not host_id or event.get("agent_type") == "harness:lead":
        for mission in ownership.led(project, session):
            stalls.failed(project, mission, cause, reason, wakes=can_wake(event))
    for mission in ownership.owned(project, session):
        checkpoint.write(project, mission)
