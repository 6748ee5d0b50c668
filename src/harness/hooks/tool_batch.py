"""PostToolBatch: end an agent that has delivered or runs on past a cap, and follow up a lead's Agent calls."""

from __future__ import annotations

import os
import shlex
import time
from contextlib import suppress
from pathlib import Path

from harness.agents import budgets, metering
from harness.engine.building import reservations
from harness.engine.scheduling import remaining, schedule, slash_commands
from harness.engine.state import ownership
from harness.engine.steering import checkpoint, sessions
from harness.guard import turns
from harness.hooks.events import child_agent, context, is_attended, project_hook, read_meters
from harness.model.causes import Cause
from harness.model.records import Agent, AgentState, Mission, MissionState
from harness.project import Project
from harness.system.record import Json

WARNINGS = 2
DAY = 86400
NO_REPOSITORY = "Cannot create agent worktree: not in a git repository"  # as Claude Code answers an Agent call
WRAP_UP = (
    "harness: the mission has reached its budget, so you have only a few turns left. If you can finish at once, do. "
    "Otherwise commit what you have and end your turn: your work is kept, and it costs the task nothing."
)


@project_hook
def main(project: Project, event: Json) -> Json | None:
    _forget_old_counters(project)
    loops = [found for found in ownership.owned(project, event["session_id"]) if found.is_loop]
    store, agent = project.store, _caller(project, event)
    if agent is None and (advice := _after_starts_outside_git(project, event)):
        return context(event, advice)
    if agent is None and _has_started_all(project, event):
        return {"continue": False, "stopReason": "harness: the agents are at work, and will wake this session."}
    if agent is None:
        return _end_own_work(project, [mission for mission in loops if mission.is_running])
    if agent.state == AgentState.DELIVERED:
        return _dismiss(project, agent, event)
    with budgets.updating(store, agent.mission) as account:
        budgets.count_time(account)
        meter = metering.meter_of(store, agent)
        # An agent that is already out takes nothing more from the cap on agents.
        over = set(budgets.reached(project.config, account)) - {"agents"}
        meter.warnings = meter.warnings + 1 if over else 0
        store.put(meter)
    if meter.warnings > WARNINGS:
        return {"continue": False, "stopReason": f"harness: {agent.mission} has reached its budget. The work is kept."}
    return context(event, WRAP_UP) if over else None


def _dismiss(project: Project, agent: Agent, event: Json) -> Json:
    """A goodbye would cost a request. No Stop event follows this, so do here what that one would."""
    turns.end(project, event.get("agent_id") or event["session_id"], own_work_in=Path(event["cwd"]))
    if agent.runs == "host":
        reservations.end(project, agent, Cause.OWN)
    return {"continue": False, "stopReason": f"harness: {agent.task} is handed in."}


def _after_starts_outside_git(project: Project, event: Json) -> str:
    """Free the tasks whose workers got no worktree, and say how to start them.

    Claude Code remembers that the folder where it began was no repository. It looks afresh from any other folder.
    """
    calls = event.get("tool_calls", [])
    failed = {call.get("tool_use_id") for call in calls if NO_REPOSITORY in str(call.get("tool_response"))}
    unstarted = [agent for agent in sessions.of_session(project, event["session_id"]) if agent.call in failed]
    if not unstarted:
        return ""
    for agent in unstarted:
        reservations.end(project, agent, Cause.INTERRUPTED)
    folder = project.repo.root / ".harness"
    folder.mkdir(exist_ok=True)
    return (
        "harness: this session began before the repository did, so Claude Code sees the repository only from a folder "
        f"inside it. Run this by itself, and stay there: cd {shlex.quote(str(folder))}\n"
        "When that has answered, start the same agents again. If they fail there too, ask the person to start "
        f"Claude Code again and type: /harness:resume {unstarted[0].mission}"
    )


def _has_started_all(project: Project, event: Json) -> bool:
    """Whether a lead has done nothing in this turn but start agents, and has none left to start."""
    missions = ownership.led(project, event["session_id"])
    if event.get("agent_id") or not missions or not is_attended():
        return False
    launches = {agent.call for agent in sessions.of_session(project, event["session_id"])}
    calls = {call.get("tool_use_id") for call in event.get("tool_calls", [])}
    agendas = [schedule.agenda(project, mission) for mission in missions]
    return bool(calls) and calls <= launches and all(each.stepped and not each.starts for each in agendas)


def _end_own_work(project: Project, loops: list[Mission]) -> Json | None:
    """End the turn in which a session's own loop reached its cap. Later turns are the person's."""
    for mission in map(project.store.fresh, loops):
        if mission.state == MissionState.PAUSED:
            checkpoint.write(project, mission)
            fix = slash_commands.forms(remaining.how_to_resume(project, mission.id))
            return {"continue": False, "stopReason": f"harness: {mission.id} is paused. {mission.reason} Type: {fix}"}
    return None


def _caller(project: Project, event: Json) -> Agent | None:
    """Reads the meters on the way."""
    if os.environ.get("HARNESS_TOKEN"):
        return child_agent(project, event)
    if not (read_meters(project, event) and event.get("agent_id")):
        return None
    return next(iter(project.store.all(Agent, runs="host", host_id=event["agent_id"])), None)


def _forget_old_counters(project: Project) -> None:
    """The launcher counts each agent's turns in a file."""
    for counter in (project.repo.state / "meters").glob("*"):
        with suppress(OSError):
            if counter.stat().st_mtime < time.time() - DAY:
                counter.unlink()
