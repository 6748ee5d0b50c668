"""The typed config against its schema, and against what 0.1.0 stored about it."""

import json
from dataclasses import fields
from importlib.resources import files

import pytest

from harness.config import config_digest, settings
from harness.config.validating import validated
from harness.model.role import Role
from harness.system.record import from_json, to_json

SCHEMA = json.loads((files("harness") / "schemas/config.json").read_text())
KEYS = SCHEMA["properties"]
SOURCE = b"""\
version: 1
setup: make deps
budgets: {repairs: 2, dollars: 30}
approvals:
  relax: [{paths: [docs/**], severity: P1}]
gates:
  lint: {run: make lint, timeout: 60, paths: [src/**]}
  tests: {tests: pytest, junit: [out.xml], lock: db}
  review: {agent: reviewer, repairs: 0}
  app: {serve: make serve}
roles:
  reviewer: {model: opus, effort: high, timeout: 90}
"""


@pytest.fixture
def config():
    return settings.Config.of("refs/heads/main", validated(SOURCE, "config.yaml"))


@pytest.mark.parametrize(
    ("kind", "schema", "read_otherwise"),
    [
        (settings.Config, SCHEMA, {"version", "branch", "guard"}),
        (settings.Gate, SCHEMA["$defs"]["gate"], {"paths"}),
        (settings.Budgets, KEYS["budgets"], set()),
        (settings.Approvals, KEYS["approvals"], set()),
        (settings.Relaxation, KEYS["approvals"]["properties"]["relax"]["items"], set()),
        (settings.Ci, KEYS["ci"], set()),
        (settings.Audits, KEYS["audit"], set()),
        (settings.Price, KEYS["prices"]["additionalProperties"], set()),
    ],
)
def test_every_key_of_the_schema_has_a_field_with_the_default_that_it_states(kind, schema, read_otherwise):
    assert schema["properties"].keys() - {field.name for field in fields(kind)} == read_otherwise
    stated = {key: rules["default"] for key, rules in schema["properties"].items() if "default" in rules}
    assert stated == {field.name: field.default for field in fields(kind) if field.name in stated}


def test_digests_are_those_of_the_release(config):
    assert config_digest.of_config(config) == "d8c3880855c9d7a3"
    assert config_digest.of_gates(config) == {
        "lint": "e337d47cce91d520",
        "tests": "c57ce08b5c5cebcb",
        "review": "f6ea26cbdb1662c1",
        "app": "d2c5d5f19570f75d",
    }


def test_a_role_is_stored_as_the_release_stored_it(config):
    stored = {
        "name": "reviewer",
        "agent": "harness:reviewer",
        "model": "opus",
        "command": None,
        "timeout": 90,
        "options": {"model": "opus", "effort": "high", "timeout": 90},
        "limited": False,
    }
    assert to_json(config.role("reviewer")) == stored
    assert from_json(Role, stored) == config.role("reviewer")
