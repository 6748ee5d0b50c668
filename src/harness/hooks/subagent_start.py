"""SubagentStart: claim a worker's task and prepare its workspace, before the worker's first request."""

from __future__ import annotations

import time
from pathlib import Path

from harness.agents import callers, transcript
from harness.briefs.worker import workspace_part
from harness.engine.building import claims
from harness.engine.steering import sessions
from harness.hooks.events import context, project_hook
from harness.model.records import Agent, AgentState, Task
from harness.project import Project
from harness.system import claude_settings
from harness.system.errors import HarnessError
from harness.system.record import Json
from harness.workflows.loops import research

NAMING_SECONDS = 3


@project_hook
def main(project: Project, event: Json) -> Json | None:
    agent = _reservation(project, event)
    task = project.store.get(Task, agent.task, agent.mission) if agent else None
    if agent is None or task is None:
        return None
    if not agent.gate and claude_settings.is_sandboxed(project.repo):
        # A hook runs outside the sandbox, and `setup` has to run in it.
        return context(event, f"Your workspace is not ready yet. Run first: harness claim {task.ref}")
    identity = callers.of_host_agent(project.store, event["session_id"], event["agent_id"], event["agent_type"])
    callers.assign(project.store, identity, agent)
    caller = callers.of_identity(project, identity)
    if agent.gate:
        return None
    try:
        if task.read_only:
            research.claim(project, caller, task)
            return None
        workspace = claims.claim(project, caller, task)
    except HarnessError as error:
        return context(event, f"Your workspace could not be prepared, so change nothing and end your turn.\n{error}")
    return context(event, f"## Workspace\n{workspace_part(project, project.store.fresh(task), workspace)}")


def _reservation(project: Project, event: Json) -> Agent | None:
    """The event does not say which Agent call started it. The call's answer or the transcript soon does."""
    main, host_id = Path(event["transcript_path"]), event["agent_id"]
    own_transcript = main.with_suffix("") / "subagents" / f"agent-{host_id}.jsonl"
    deadline = time.monotonic() + NAMING_SECONDS
    while True:
        if call := transcript.launching_call(own_transcript):
            sessions.launched(project, call, host_id, finished=False)
        reserved = [
            each for each in sessions.of_session(project, event["session_id"]) if each.state == AgentState.RESERVED
        ]
        if found := next((each for each in reserved if each.host_id == host_id), None):
            return found
        if call or all(each.host_id for each in reserved) or time.monotonic() > deadline:
            return None
        time.sleep(0.05)
