"""PostToolUse for Agent: learn the id by which the host will list the agent."""

from __future__ import annotations

from harness.engine.steering import sessions
from harness.hooks.events import project_hook, read_meters
from harness.project import Project
from harness.system.record import Json


@project_hook
def main(project: Project, event: Json) -> None:
    response = event.get("tool_response")
    if isinstance(response, dict) and "agentId" in response:
        finished = response.get("status") == "completed"
        if finished:
            read_meters(project, event)
        sessions.launched(project, event.get("tool_use_id", ""), response["agentId"], finished=finished)
