"""Which price a model's name finds."""

import pytest

from harness.agents import prices
from harness.config.settings import Config, Price
from harness.config.validating import validated
from harness.system.errors import BadInput


def config(more=""):
    return Config.of("refs/heads/main", validated(f"version: 1\ngates: {{}}\n{more}".encode(), "config.yaml"))


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("claude-opus-4-1-20250805", Price(15, 1.5, 75)),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", Price(15, 1.5, 75)),
        ("claude-opus-4@20250514", Price(15, 1.5, 75)),
        ("claude-opus-4-0", Price(15, 1.5, 75)),
        ("claude-3-opus-20240229", Price(15, 1.5, 75)),
        ("claude-opus-4-5-20251101", Price(5, 0.5, 25)),
        ("claude-sonnet-4-20250514[1m]", Price(3, 0.3, 15)),
        ("claude-3-7-sonnet-latest", Price(3, 0.3, 15)),
        ("claude-3-5-haiku-20241022", Price(0.8, 0.08, 4)),
        ("claude-opus-9", None),
        ("in-house-2", None),
    ],
)
def test_a_name_finds_its_list_price(model, expected):
    assert prices.known(config(), model) == expected


def test_the_config_replaces_a_price_and_adds_a_model():
    price = "{input: 1, cache_read: 0, output: 2}"
    own = config(f"prices:\n  claude-opus-4-1: {price}\n  in-house-2: {price}\n  sonnet: {price}\n")
    for model in ("claude-opus-4-1-20250805", "in-house-2", "sonnet", "claude-sonnet-9"):
        assert prices.assumed(own, model) == Price(1, 0, 2)
    assert prices.known(own, "claude-opus-4") == Price(15, 1.5, 75)
    assert prices.known(own, "other-house-2") is None


@pytest.mark.parametrize("price", ["{input: 1, output: 2}", "{input: -1, cache_read: 0, output: 2}", "3"])
def test_a_price_must_be_whole_and_not_negative(price):
    with pytest.raises(BadInput, match="prices"):
        config(f"prices:\n  opus: {price}\n")
