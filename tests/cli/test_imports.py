"""Loading modules is most of what a frequent call costs, so each must leave the heavy libraries alone."""

import subprocess
import sys

import pytest

from support.tools import ROOT

HEAVY = {"jinja2", "jsonschema", "markdown_it", "psutil", "pygments", "rich", "tomlkit", "yaml"}


def loaded_by(*modules):
    code = f"import sys; sys.path += {[str(ROOT / 'src'), *sys.path]}; import {', '.join(modules)}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-I", "-S", "-c", code], capture_output=True, text=True, check=True)
    return set(done.stdout.split())


@pytest.mark.parametrize(
    "modules",
    [
        ["cli.main", "cli.commands.next", "cli.commands.claim", "cli.commands.status"],
        ["hooks.roles", "hooks.permission_request", "hooks.tool_batch"],
    ],
)
def test_what_agents_call_on_every_turn_loads_no_heavy_library(modules):
    assert not HEAVY & loaded_by(*(f"harness.{name}" for name in modules))


@pytest.mark.parametrize(
    ("module", "unneeded"),
    [
        ("cli.main", "engine.scheduling.schedule"),
        ("cli.commands.submit", "gates.graph"),
        ("cli.status_text", "gates.graph"),
        ("hooks.roles", "engine.scheduling.schedule"),
        ("hooks.subagent_stop", "gates.graph"),
    ],
)
def test_a_frequent_call_loads_no_layer_that_it_does_not_use(module, unneeded):
    assert f"harness.{unneeded}" not in loaded_by(f"harness.{module}")


def test_the_guard_loads_none_of_the_slow_standard_modules():
    assert not {*HEAVY, "dataclasses", "pathlib", "subprocess", "typing"} & loaded_by("harness.hooks.pre_tool_use")
