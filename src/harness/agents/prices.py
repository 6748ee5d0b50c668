"""List prices, as Claude Code itself applies them. A transcript holds tokens and no dollars."""

from __future__ import annotations

import re
from typing import NamedTuple

from harness.system.record import Json


class Price(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    cache_read: float
    output: float
    long_prompt: float = 1  # what multiplies all of them once a prompt passes LONG_PROMPT tokens


# The first of each family is what its alias means.
PRICES = {
    "opus-5-6": Price(4, 0.2, 20),
    "opus-5-5": Price(4, 0.2, 20),
    **dict.fromkeys(("opus-5", "opus-4-8", "opus-4-7", "opus-4-6", "opus-4-5"), Price(5, 0.5, 25)),
    "sonnet-5-6": Price(2, 0.1, 10),
    "sonnet-5-5": Price(2, 0.1, 10),
    "sonnet-5": Price(2, 0.2, 10),
    **dict.fromkeys(("sonnet-4-6", "sonnet-4-5"), Price(3, 0.3, 15)),
    "haiku-5-5": Price(0.1, 0.01, 0.5, long_prompt=5),
    "haiku-4-5": Price(1, 0.1, 5),
    "fable-5-2": Price(8, 0.2, 40),
    "fable-5-1": Price(10, 0.25, 50),
    "fable-5": Price(10, 1, 50),
}
FAMILIES = ("haiku", "sonnet", "opus", "fable")  # the cheapest first
SHORT_CACHE, LONG_CACHE = 1.25, 2  # writing to the cache, as multiples of the input price
LONG_PROMPT = 100_000
KINDS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_input_tokens": "cacheReadInputTokens",
    "cache_creation_input_tokens": "cacheCreationInputTokens",
}


def family(model: str) -> str:
    return next((name for name in FAMILIES if name in model.casefold()), "")


def listed(model: str) -> Price | None:
    """For a model's full name, with or without a date or a provider's prefix."""
    name = re.search(r"[a-z]+-\d+(-\d\d?(?!\d))?", model.rpartition("claude-")[2])
    return PRICES.get(name[0]) if name else None


def assumed(model: str) -> Price:
    """For an alias, and so that a cap holds for a model that is newer than the list."""
    return listed(model) or next(price for name, price in PRICES.items() if name.startswith(family(model) or "opus"))


def dollars(price: Price, usage: Json) -> float:
    """`usage` is that of one message from the API."""
    fresh, output, read, written = (usage.get(kind) or 0 for kind in KINDS)
    long = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    as_input = fresh + SHORT_CACHE * max(0, written - long) + LONG_CACHE * long
    factor = price.long_prompt if fresh + read + written > LONG_PROMPT else 1
    return factor * float(as_input * price.input + read * price.cache_read + output * price.output) / 1e6
