"""The list prices in prices.json, and the config's own. A transcript holds tokens and no dollars."""

from __future__ import annotations

import json
import re
from pathlib import Path

from harness.config.settings import Config, Price
from harness.system.record import Json

_LIST = json.loads(Path(__file__).with_name("prices.json").read_bytes())
PRICES = {name: Price(**price) for name, price in _LIST["models"].items()}
ALIASES: dict[str, str] = _LIST["aliases"]
FAMILIES = tuple(ALIASES)  # the cheapest first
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


def _short_name(model: str) -> str:
    """Such as opus-4-1, from an alias or from a full name with a date or a provider's prefix."""
    if not family(model):
        return model
    name = model.rpartition("claude-")[2]
    if old := re.match(r"(\d(?:-\d)?)-([a-z]+)", name):  # before Claude 4, the version came first
        return f"{old[2]}-{old[1]}"
    if new := re.search(r"[a-z]+-\d+(-\d\d?(?!\d))?", name):
        return new[0].removesuffix("-0")
    return ALIASES.get(model, model)


def configured(config: Config, model: str) -> Price | None:
    by_short_name = {_short_name(name): price for name, price in config.prices.items()}
    return config.prices.get(model) or by_short_name.get(_short_name(model))


def known(config: Config, model: str) -> Price | None:
    return configured(config, model) or PRICES.get(_short_name(model))


def assumed(config: Config, model: str) -> Price:
    """So that a cap holds for a model that is newer than the list."""
    return known(config, model) or assumed(config, family(model) or "opus")


def dollars(price: Price, usage: Json) -> float:
    """`usage` is that of one message from the API."""
    fresh, output, read, written = (usage.get(kind) or 0 for kind in KINDS)
    long = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    as_input = fresh + SHORT_CACHE * max(0, written - long) + LONG_CACHE * long
    factor = price.long_prompt if fresh + read + written > LONG_PROMPT else 1
    return factor * float(as_input * price.input + read * price.cache_read + output * price.output) / 1e6
