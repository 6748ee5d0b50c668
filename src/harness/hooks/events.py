"""What the handlers share: reading the event, answering it, and failing in one line."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from harness.agents import callers, metering
from harness.cli.crashes import explain
from harness.config import optin
from harness.engine.state import ownership
from harness.model.records import Agent
from harness.project import Project
from harness.system.errors import BadInput, HarnessError
from harness.system.git import Repo
from harness.system.record import Json


def project_of(event: Json) -> Project | None:
    """None outside a repository that opted in."""
    for folder in filter(None, (event.get("cwd"), os.environ.get("CLAUDE_PROJECT_DIR"))):
        try:
            repo = Repo.find(Path(folder))
        except BadInput:
            continue
        if optin.committed_config(repo):
            return Project(repo)
    return None


def serve(handle: Callable[[Json], Json | None]) -> int:
    try:
        answer = handle(json.load(sys.stdin))
    except HarnessError as error:
        answer = {"systemMessage": f"harness: {error}"}
    except Exception as error:
        answer = {"systemMessage": f"harness: {explain(error)}"}
    if answer:
        print(json.dumps(answer))
    return 0


def project_hook(handle: Callable[[Project, Json], Json | None]) -> Callable[[], int]:
    """Turn a handler into a module's main(), which answers only in a repository that opted in."""
    return lambda: serve(lambda event: handle(project, event) if (project := project_of(event)) else None)


def context(event: Json, text: str) -> Json:
    """An answer that the model reads. Claude Code replaces anything over 10,000 characters with a file."""
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": text[:9900]}}


def read_meters(project: Project, event: Json) -> bool:
    """Charge the session's missions for what it has spent. Returns whether it has any."""
    if not ownership.marker(project, event["session_id"]).exists():
        return False
    if path := event.get("transcript_path"):
        metering.read_session(project, event["session_id"], Path(path))
    for mission in ownership.owned(project, event["session_id"]):
        if mission.is_loop:
            from harness.engine.building import api_failures  # noqa: PLC0415 - loads the scheduler, which only loops need

            api_failures.pause_own_work(project, mission)
    return True


def caller_of(project: Project, event: Json) -> callers.Caller:
    """Known by its token if harness started the process, and otherwise by the host's ids."""
    if token := os.environ.get("HARNESS_TOKEN"):
        return callers.identify(project, token)
    host = (event["session_id"], event.get("agent_id", ""), event.get("agent_type", ""))
    return callers.of_identity(project, callers.of_host_agent(project.store, *host))


def project_if_valid(event: Json) -> Project | None:
    """Also None where the committed config is invalid, which must not stop the commands that would mend it."""
    try:
        return project_of(event)
    except BadInput:
        return None


def child_agent(project: Project, event: Json) -> Agent | None:
    """The agent that this process is, if harness started it. Reads its meter on the way."""
    token = os.environ.get("HARNESS_TOKEN")
    agent = callers.identify(project, token).agent if token else None
    if agent and not event.get("agent_id"):
        metering.read_child(project, agent, Path(event["transcript_path"]))
    return agent


def host_pid() -> int:
    """Claude Code's process id, or 0 if it does not say."""
    return int(os.environ.get("CLAUDE_PID") or 0)


def is_attended() -> bool:
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"


def running_tasks(event: Json) -> dict[str, Json]:
    return {
        task["id"]: task
        for task in event.get("background_tasks", [])
        if task.get("status") in ("running", "pending", None)
    }
