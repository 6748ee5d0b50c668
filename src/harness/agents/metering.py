"""Charge missions for what their agents' transcripts have gained since the last reading.

A reading logs no event: to the Stop hook, spending is not progress.
"""

from __future__ import annotations

import math
import time
from contextlib import suppress
from pathlib import Path

from harness.agents import budgets, prices, transcript
from harness.agents.spend import Meter, Used
from harness.model.records import Agent, Mission, MissionKind, MissionState
from harness.project import Project
from harness.system.record import Json
from harness.system.store import Store

CLOSING_SECONDS = 120  # the lead's account of a pause comes after it
TURN_SECONDS = 600  # a longer gap between readings is a session that sat idle
ALWAYS = (0.0, math.inf)


def read_session(project: Project, session: str, main: Path) -> None:
    """The session's own transcript and its subagents'. Whatever is not a mission's agent is the lead's."""
    store = project.store
    agents = store.all(Agent, runs="host", session=session)
    by_host_id, by_call = {agent.host_id: agent for agent in agents}, {agent.call: agent for agent in agents}
    led = _led(store, session)
    period = _period(store, led) if led else ALWAYS
    for file in (main, *transcript.of_subagents(main)):
        agent = by_host_id.get(file.stem.removeprefix("agent-"))
        if agent is None and (call := transcript.launching_call(file)):
            agent = by_call.get(call)
        if agent:
            read(project, Meter(id=file.stem, mission=agent.mission), file, agent)
        elif led:
            read(project, Meter(id=file.stem, mission=led.id), file, None, period)
    if led and (led.kind, led.state) == (MissionKind.LOOP, MissionState.RUNNING):  # the session is the one at work
        with budgets.updating(store, led.id) as account:
            budgets.count_time(account, max(period[0], time.time() - TURN_SECONDS))


def _led(store: Store, session: str) -> Mission | None:
    """A session that only ships a branch is the person's own conversation, and no mission pays for that."""
    owned = store.all(Mission, owner=session)
    missions = [found for found in owned if found.has_plan and found.state != MissionState.AWAITING_APPROVAL]
    return max(missions, key=lambda found: (found.is_running, found.created), default=None)


def _period(store: Store, mission: Mission) -> tuple[float, float]:
    """Its latest stretch of running. What the session did before it, or does after it, is something else."""
    moves = store.events(mission.id, "", "mission")
    starts = [move for move in moves if move.data["new"] == MissionState.RUNNING] + store.events(
        mission.id, "", "resumed"
    )
    start = max((each.at for each in starts), default=math.inf)
    ends = [
        move.at + (CLOSING_SECONDS if move.data["new"] == MissionState.PAUSED else 0)
        for move in moves
        if move.at > start
    ]
    return start, min(ends, default=math.inf if mission.is_running else start)


def read(project: Project, meter: Meter, file: Path, agent: Agent | None, period: tuple[float, float] = ALWAYS) -> None:
    store = project.store
    meter = store.fresh(meter)
    with suppress(OSError):
        if file.stat().st_size <= meter.offset and (agent is None or meter.agent):
            return
    answers, offset = transcript.answers(project.config, file, meter.offset)
    with budgets.updating(store, meter.mission) as account:
        began, meter = meter.offset, store.fresh(meter)
        if meter.offset != began:
            return  # another hook has just read the same lines
        for answer in (answer for answer in answers if period[0] <= answer.at <= period[1]):
            tokens, dollars = answer.tokens, answer.dollars
            if meter.last and meter.last.id == answer.id:
                tokens, dollars = tokens - meter.last.tokens, dollars - meter.last.dollars
            used = meter.models.setdefault(answer.model, Used(0, 0, priced=True))
            used.tokens, used.dollars = used.tokens + tokens, used.dollars + dollars
            used.priced &= answer.priced
            account.tokens, account.dollars = account.tokens + tokens, account.dollars + dollars
            meter.last = answer
        meter.path, meter.offset = str(file), offset
        if agent:
            meter.agent, meter.task = agent.id, agent.task
        store.put(meter)


def read_child(project: Project, agent: Agent, file: Path) -> None:
    """For an agent that is a Claude Code process of its own."""
    read(project, meter_of(project.store, agent), file, agent)


def at_own_prices(project: Project, agent: Agent, usage: Json) -> Json:
    """Claude Code's account of a finished agent is at list prices. Where the config has others, the meter is right."""
    metered = meter_of(project.store, agent).models
    if not any(prices.configured(project.config, model) for model in metered):
        return usage
    models = {
        model: used | {"costBasis": "config"} if prices.configured(project.config, model) else used
        for model, used in (usage["modelUsage"] or {}).items()
    }
    return usage | {"total_cost_usd": sum(used.dollars for used in metered.values()), "modelUsage": models}


def meter_of(store: Store, agent: Agent) -> Meter:
    name = f"agent-{agent.host_id}" if agent.runs == "host" else agent.id
    return store.fresh(Meter(id=name, mission=agent.mission))
