"""The caps on a whole mission, and the running totals that they are held against.

`next` reads this, so it is one record and arithmetic.
"""

from __future__ import annotations

import math
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from harness.config.settings import Config
from harness.model.records import Agent
from harness.model.role import AGENT_SECONDS
from harness.system.record import Json, Record
from harness.system.store import Store

OWN_CAPS = ("dollars", "tokens", "hours")  # those of a loop that starts no agent
CAPS = (*OWN_CAPS, "agents")
Amounts = dict[str, float]


@dataclass(kw_only=True)
class Account(Record):
    """Its id is the mission's."""

    size: int = 1  # the tasks in its plan, which the defaults grow with
    planned: Json = field(default_factory=dict)  # the plan's own `budgets`
    raised: Json = field(default_factory=dict)  # caps that a person set for this mission
    dollars: float = 0  # with a model of unknown price counted at an assumed one
    tokens: int = 0
    agents: int = 0
    seconds: float = 0
    counted_to: float = 0  # the moment up to which `seconds` is complete
    out: dict[str, float] = field(default_factory=dict)  # when each agent at work began
    not_before: float = 0  # the end of a back-off
    strikes: int = 0  # pauses for a rate limit since an agent last delivered
    wakes: float = 0  # when `harness run` tries again after the last of them
    capped: bool = False  # whether it is paused at a cap

    @property
    def used(self) -> Amounts:
        return {"dollars": self.dollars, "tokens": self.tokens, "hours": self.seconds / 3600, "agents": self.agents}


def account(store: Store, mission_id: str) -> Account:
    return store.fresh(Account(id=mission_id))


def updating(store: Store, mission_id: str) -> AbstractContextManager[Account]:
    return store.editing(Account(id=mission_id))


def allowed(config: Config, size: int) -> Amounts:
    """What the config grants a mission of so many tasks. The default for agents never cuts a task's repairs short."""
    reviewers = len(config.review_gates)
    defaults = {
        "dollars": 20 + 10 * size,
        "tokens": (40 + 20 * size) * 1_000_000,
        "hours": 4 + size / 2,
        "agents": 20 + size * (config.budgets.repairs + 1) * (1 + reviewers),
    }
    return defaults | config.budgets.amounts


def caps(config: Config, found: Account) -> Amounts:
    """A plan narrows the config, and passes a default only if a person approves plans. `raised` replaces both."""
    granted = allowed(config, found.size)
    if config.approvals.plan != "auto":
        granted |= {name: cap for name, cap in found.planned.items() if name not in config.budgets.amounts}
    return {name: min(cap, found.planned.get(name, cap)) for name, cap in granted.items()} | found.raised


def shown(config: Config, found: Account) -> Amounts:
    limits = caps(config, found)
    return {name: limits[name] for name in (*CAPS, "workers")}


def reached(config: Config, found: Account) -> list[str]:
    limits = caps(config, found)
    return [name for name, used in found.used.items() if used >= limits[name]]


def adopt(store: Store, mission_id: str, size: int, planned: Json, *, widens: bool) -> None:
    """Without `widens`, what an earlier plan narrowed stays narrow."""
    with updating(store, mission_id) as found:
        kept = {} if widens else {name: min(cap, planned.get(name, math.inf)) for name, cap in found.planned.items()}
        found.size, found.planned = size, planned | kept


def renew(store: Store, mission_id: str) -> None:
    with updating(store, mission_id) as found:
        found.dollars = found.seconds = found.tokens = found.agents = 0


def count_time(found: Account, began: float = math.inf) -> None:
    """Bring the clock up to now. It runs while any agent or job does, so waiting for a person is free."""
    now = time.time()
    # A longer silence is a machine that slept, or a crash that nobody has noticed.
    start = max(min([began, now, *found.out.values()]), found.counted_to, now - AGENT_SECONDS)
    found.seconds, found.counted_to = found.seconds + max(0, now - start), now


def agent_started(store: Store, agent: Agent) -> None:
    with updating(store, agent.mission) as found:
        count_time(found)
        found.agents += 1
        if agent.runs != "hand":  # a person may hold a task for days
            found.out[agent.id] = time.time()


def agent_delivered(store: Store, agent: Agent) -> None:
    with updating(store, agent.mission) as found:
        count_time(found)
        found.strikes = 0
        found.out.pop(agent.id, None)


def amount(name: str, value: float) -> str:
    """A figure of one budget, with its unit."""
    if name == "dollars":
        return f"${value:,.2f}" if value >= 0.1 or not value else f"${value:.2g}"
    if name == "tokens" and value >= 1e6:
        return f"{round(value / 1e6, 1):,g}M tokens"
    figure = f"{value:,.0f}" if name != "hours" or value >= 100 else f"{value:.3g}"
    return f"{figure} {name.removesuffix('s') if figure == '1' else name}"


def listed(amounts: Amounts) -> str:
    return ", ".join(amount(name, value) for name, value in amounts.items())


def shortfall(config: Config, found: Account) -> str:
    """The caps that it has reached, as a sentence, or nothing."""
    limits = caps(config, found)
    parts = [f"{amount(name, found.used[name])} of {amount(name, limits[name])}" for name in reached(config, found)]
    return f"It has reached its cap: {', '.join(parts)}." if parts else ""
