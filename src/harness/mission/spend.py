"""What a mission's agents cost. An unknown figure is None, never zero."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from harness.store import Event, Store

_TOKEN_KINDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class Spend(NamedTuple):
    dollars: float | None = None
    tokens: int | None = None
    models: tuple[str, ...] = ()  # those that answered, which need not be those that were asked for


def of_mission(store: Store, mission_id: str) -> Spend:
    return _total(store.events(mission_id, kind="usage"))


def by_task(store: Store, mission_id: str) -> dict[str, Spend]:
    """A task of which nothing is known is left out."""
    events = defaultdict(list)
    for event in store.events(mission_id, kind="usage"):
        events[event.task].append(event)
    return {task: _total(own) for task, own in events.items()}


def _total(events: Iterable[Event]) -> Spend:
    usages = [event.data for event in events]
    costs = [usage["total_cost_usd"] for usage in usages if usage.get("total_cost_usd") is not None]
    answers = [(model, used) for usage in usages for model, used in (usage.get("modelUsage") or {}).items()]
    return Spend(
        sum(costs) if costs else None,
        sum(used.get(kind, 0) for _, used in answers for kind in _TOKEN_KINDS) if answers else None,
        tuple(sorted({model for model, _ in answers})),
    )
