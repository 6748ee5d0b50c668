"""What a mission's agents cost. An unknown figure is None, never zero.

An agent that harness ran leaves a `usage` event. What is read from transcripts is kept in meters.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.agents import budgets, prices
from harness.agents.transcript import Answer
from harness.model.causes import Cause
from harness.model.records import Agent
from harness.system.record import Json, Record
from harness.system.store import Store

LEAD = "lead"


class Spend(NamedTuple):
    dollars: float | None = None
    tokens: int | None = None
    models: tuple[str, ...] = ()  # those that answered, which need not be those that were asked for
    partial: bool = False  # some agent's cost is not known, so the real one is higher


@dataclass
class Used:
    tokens: int
    dollars: float
    priced: bool  # or else `dollars` is only assumed


@dataclass(kw_only=True)
class Meter(Record):
    """How far one transcript has been read, and what it held."""

    path: str = ""
    offset: int = 0
    agent: str = ""  # empty for the leading session and its own helpers
    task: str = ""
    models: dict[str, Used] = field(default_factory=dict)
    last: Answer | None = None  # the newest answer, which a later line may revise
    warnings: int = 0  # how often its agent was told that the mission is over a cap


class _Use(NamedTuple):
    agent: str
    task: str
    dollars: float | None
    tokens: int
    models: list[str]


def record(store: Store, agent: Agent, usage: Json) -> None:
    """Claude Code's own account of a finished agent, which replaces what was read while it ran."""
    with budgets.updating(store, agent.mission) as account:
        if meter := store.get(Meter, agent.id, agent.mission):
            account.dollars -= sum(used.dollars for used in meter.models.values())
            account.tokens -= sum(used.tokens for used in meter.models.values())
            # That account names the models that were asked, and only the transcript those that answered.
            usage = usage | {"answered": sorted(meter.models)}
            store.delete(meter)
        account.dollars += usage.get("total_cost_usd") or 0
        account.tokens += _tokens(usage)
        store.log("usage", agent.mission, agent.task, agent=agent.id, **usage)


def of_mission(store: Store, mission_id: str) -> Spend:
    return _total(_uses(store, mission_id))


def by_task(store: Store, mission_id: str) -> dict[str, Spend]:
    """The lead's own is under the empty name."""
    return _grouped(_uses(store, mission_id), lambda use: use.task)


def by_role(store: Store, mission_id: str) -> dict[str, Spend]:
    roles = {agent.id: agent.role for agent in store.all(Agent, mission_id)}
    return _grouped(_uses(store, mission_id), lambda use: roles.get(use.agent, LEAD))


def _tokens(usage: Json) -> int:
    models = usage.get("modelUsage") or {}
    return sum(used.get(kind, 0) for used in models.values() for kind in prices.KINDS.values())


def _uses(store: Store, mission_id: str) -> list[_Use]:
    uses = []
    for event in store.events(mission_id, kind="usage"):
        asked = event.data.get("modelUsage") or {}
        guessed = any(used.get("costBasis") == "unknown" for used in asked.values())
        dollars = None if guessed else event.data.get("total_cost_usd")
        models = event.data.get("answered") or list(asked)
        uses.append(_Use(event.data.get("agent", ""), event.task, dollars, _tokens(event.data), models))
    for meter in store.all(Meter, mission_id):
        for model, used in meter.models.items():
            dollars = used.dollars if used.priced else None
            uses.append(_Use(meter.agent, meter.task, dollars, used.tokens, [model]))
    known = {use.agent for use in uses}
    ended = store.events(mission_id, kind="agent_ended")
    # One that the API turned away before any answer cost nothing.
    silent = [e for e in ended if e.data["agent"] not in known and e.data["cause"] not in (Cause.LIMIT, Cause.ACCOUNT)]
    return uses + [_Use(event.data["agent"], event.task, None, 0, []) for event in silent]


def _grouped(uses: Iterable[_Use], key: Callable[[_Use], str]) -> dict[str, Spend]:
    groups = defaultdict(list)
    for use in uses:
        groups[key(use)].append(use)
    return {name: _total(group) for name, group in groups.items()}


def _total(uses: list[_Use]) -> Spend:
    costs = [use.dollars for use in uses if use.dollars is not None]
    models = sorted({model for use in uses for model in use.models})
    partial = len(costs) < len(uses)
    return Spend(
        sum(costs) if costs and (any(costs) or not partial) else None,
        sum(use.tokens for use in uses) if models else None,
        tuple(models),
        partial,
    )
