"""PostToolBatch, on every fifth turn of a mission's agent: read the meters, and end one that runs on past a cap."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from harness.hooks.events import context, read_meters, serve_project
from harness.mission import budgets, callers, checkpoint, metering, ownership, remaining, slash
from harness.mission.records import Agent, Mission
from harness.project import Project
from harness.record import Json

WARNINGS = 2
DAY = 86400
WRAP_UP = (
    "harness: the mission has reached its budget, so you have only a few turns left. If you can finish at once, do. "
    "Otherwise commit what you have and end your turn: your work is kept, and it costs the task nothing."
)


def handle(project: Project, event: Json) -> Json | None:
    _forget_old_counters(project)
    loops = [found for found in ownership.owned(project, event["session_id"]) if found.kind == "loop"]
    store, agent = project.store, _caller(project, event)
    if agent is None:
        return _end_own_work(project, [mission for mission in loops if mission.state == "running"])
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


def _end_own_work(project: Project, loops: list[Mission]) -> Json | None:
    """End the turn in which a session's own loop reached its cap. Later turns are the person's."""
    for mission in map(project.store.fresh, loops):
        if mission.state == "paused":
            checkpoint.write(project, mission)
            fix = slash.forms(remaining.how_to_resume(project, mission.id))
            return {"continue": False, "stopReason": f"harness: {mission.id} is paused. {mission.reason} Type: {fix}"}
    return None


def _caller(project: Project, event: Json) -> Agent | None:
    """Reads the meters on the way."""
    store = project.store
    if token := os.environ.get("HARNESS_TOKEN"):
        agent = callers.identify(project, token).agent
        if agent and not event.get("agent_id"):
            metering.read_child(store, agent, Path(event["transcript_path"]))
        return agent
    if not (read_meters(project, event) and event.get("agent_id")):
        return None
    return next(iter(store.all(Agent, runs="host", host_id=event["agent_id"])), None)


def _forget_old_counters(project: Project) -> None:
    """The launcher counts each agent's turns in a file."""
    for counter in (project.repo.state / "meters").glob("*"):
        with suppress(OSError):
            if counter.stat().st_mtime < time.time() - DAY:
                counter.unlink()


def main() -> int:
    return serve_project(handle)
