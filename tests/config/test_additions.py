"""A plan's edits to the config file, which keep the rest of it."""

import random

import pytest
import yaml

from harness.config import additions, rewriting

WRITTEN = """\
version: 1
# Prepares each workspace.
setup: |
  make deps
gates:
  # Slow, but worth it.
  lint:
    run: make lint
    paths:
    - src/**

  # types: {run: mypy}   red for now
  review: {agent: critic}  # ours
# The end.
merge: squash"""
LAYOUTS = [
    WRITTEN,
    WRITTEN.replace("\n", "\r\n"),
    "version: 1\ngates: {}\n",
    "---\nversion: 1\ngates: {lint: {run: x}, review: {agent: critic}}\n",
    '{"version": 1, "gates": {"lint": {"run": "x"}}}',
    "version: 1\ngates:\n  lint: &same {run: x}\n  review: *same\n",
]
COMMANDS = ["npm ci", "a: b # c", "one\n  two\n", "echo 'é' \"$PORT\" {}", "true"]


def test_comments_and_untouched_keys_stay_as_written():
    wanted = {"setup": "npm ci", "allow": ["npm i *"], "gates": {"lint": {"run": "eslint"}, "unit": {"tests": "jest"}}}
    text = rewriting.edited(WRITTEN, additions.edits(WRITTEN, wanted))
    assert [line for line in WRITTEN.splitlines() if "#" in line and line not in text.splitlines()] == []
    assert "  lint: {run: eslint}\n" in text and "  unit: {tests: jest}\n" in text
    assert additions.edits(text, wanted) == []


def test_keys_that_are_no_gate_by_themselves_are_set_on_the_gate_that_is_there():
    wanted = {"gates": {"lint": {"timeout": 900}}}
    (edit,) = additions.edits(WRITTEN, wanted)
    assert edit.new == {"run": "make lint", "paths": ["src/**"], "timeout": 900}
    assert additions.edits(rewriting.edited(WRITTEN, [edit]), wanted) == []
    (edit,) = additions.edits(WRITTEN, wanted | {"remove_gates": ["lint"]})
    assert edit.new == {"timeout": 900}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_edits_give_just_the_config_that_was_wanted(layout):
    chance, before = random.Random(1), yaml.safe_load(layout)
    for _ in range(15):
        gates = {name: {"run": chance.choice(COMMANDS)} for name in chance.sample(["lint", "new", "no"], 1)}
        gone = chance.sample(["lint", "review", "absent"], chance.randrange(3))
        wanted = {"setup": chance.choice(COMMANDS), "gates": gates, "remove_gates": gone}
        kept = {name: gate for name, gate in before["gates"].items() if name not in gone}
        after = yaml.safe_load(rewriting.edited(layout, additions.edits(layout, wanted)))
        assert after == before | {"setup": wanted["setup"], "gates": kept | gates}
