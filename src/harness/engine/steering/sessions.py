"""What Claude Code's events say about the agents that a session started."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

from harness.agents import metering
from harness.agents.callers import Caller
from harness.engine.building import api_failures, reservations
from harness.engine.scheduling import schedule
from harness.engine.state import lookup, ownership
from harness.model.causes import Cause
from harness.model.records import Agent, Mission, Task
from harness.project import Project
from harness.system.errors import Refused

_TICKET = re.compile(r"\b(?:Build|Research|Review) (m\d+)/([\w.-]+?)(?: for ([\w:.-]+?))?\. Run: harness ")
# As Claude Code answers a command that was started in the background, or moved there.
_BACKGROUND_ID = re.compile(rb'background[^"]{0,40}?ID: (\w+)')


def launching(project: Project, caller: Caller, agent_type: str, prompt: str, call: str) -> Agent | None:
    """Reserve the job that an Agent call's prompt names. Any other agent is none of harness's business."""
    store = project.store
    ticket = _TICKET.search(prompt)
    task = store.get(Task, ticket[2], ticket[1]) if ticket else None
    if ticket is None or task is None:
        return None
    caller.require("start other agents on a mission", "session")
    gate, launcher = ticket[3] or "", caller.identity.host_id if caller.identity else ""
    with store.transaction():
        agent = reservations.reserve(
            project, task, gate, runs="host", session=caller.session, launcher=launcher, call=call
        )
        start = schedule.Start(task, schedule.role_of(project, store.fresh(task), gate), gate)
        if start.role.command:
            raise Refused(f"a program plays {start.role.name} here.\nRun in the background: harness step")
        if agent_type.casefold() != start.role.agent.casefold():
            raise Refused(f"this job is for the agent {start.role.agent}.\nStart that one with the same prompt.")
        ownership.take(project, lookup.mission_of(store, task), caller.session)
    return agent


def launched(project: Project, call: str, host_id: str, *, finished: bool) -> None:
    """The host has named the agent. One that ran in the foreground has also finished."""
    store = project.store
    with store.transaction():
        found = store.all(Agent, gone=False, call=call) if call else []
        for agent in found:
            agent.host_id = agent.host_id or host_id
            store.put(agent)
    for agent in found if finished else []:
        _finished(project, agent)


def _finished(project: Project, agent: Agent) -> None:
    reservations.end(project, agent, *(api_failures.of_transcript(project, agent) if agent.active else (Cause.OWN, "")))


def of_session(project: Project, session: str) -> list[Agent]:
    return project.store.all(Agent, gone=False, runs="host", session=session)


def reap(project: Project, session: str, running: Collection[str], *, launcher: str = "") -> None:
    """End the agents that have left the host's list. Only `launcher`'s, where a subagent is the one stopping."""
    for agent in of_session(project, session):
        # A subagent's own foreground children are not in the list while it is.
        sheltered = agent.launcher != launcher if launcher else agent.launcher in running
        if agent.host_id not in running and not sheltered and not _awaits_a_command(project, agent, running):
            _finished(project, agent)


def _awaits_a_command(project: Project, agent: Agent, running: Collection[str]) -> bool:
    """An agent leaves the list while it waits for its own background command, which then wakes it."""
    transcript = Path(metering.meter_of(project.store, agent).path)
    if not agent.active or not transcript.is_file():
        return False
    return any(name.decode() in running for name in _BACKGROUND_ID.findall(transcript.read_bytes()))


def ended(project: Project, session: str) -> None:
    for agent in of_session(project, session):
        reservations.end(project, agent, Cause.INTERRUPTED)


def renamed(project: Project, old: str, new: str) -> None:
    """/clear gives a session a new id."""
    store = project.store
    with store.transaction():
        for agent in of_session(project, old):
            agent.session = new
            store.put(agent)
        for mission in store.all(Mission, owner=old):
            ownership.take(project, mission, new)
    ownership.marker(project, old).unlink(missing_ok=True)
