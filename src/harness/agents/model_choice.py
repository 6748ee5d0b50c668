"""The role matrix: which model and effort each role asks for."""

from __future__ import annotations

from harness.agents import prices
from harness.model.role import PLUGIN_AGENTS, Role
from harness.system.places import plugin_root
from harness.system.record import Json

PLANNERS = ("lead", "pilot")


def declared(role: Role) -> Json:
    """The frontmatter of one of the plugin's own agents."""
    return _definition(role)[0]


def instructions(role: Role) -> str:
    """The prompt of one of the plugin's own agents."""
    return _definition(role)[1]


def _definition(role: Role) -> tuple[Json, str]:
    import frontmatter  # noqa: PLC0415 - YAML is slow to load

    name = role.agent.removeprefix("harness:")
    file = plugin_root() / "agents" / f"{name}.md"
    if role.command or name not in PLUGIN_AGENTS or not file.is_file():
        return {}, ""
    return frontmatter.parse(file.read_text(encoding="utf-8"))


def for_agent_tool(role: Role) -> Json:
    """The Agent tool accepts a model's family, and no full name."""
    asked = {"model": prices.family(role.model or ""), "effort": role.effort}
    return {key: value for key, value in asked.items() if value}


def model_of(role: Role) -> str:
    """Empty where a program plays the role, or an agent of the team's own that the config gives no model."""
    return "" if role.command else str(role.model or declared(role).get("model", ""))
