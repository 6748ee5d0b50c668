"""An agent's part, and what plays it."""

from __future__ import annotations

from dataclasses import dataclass

from harness.system.record import Json

AGENT_SECONDS = 3600
PLUGIN_AGENTS = frozenset(
    ("lead", "pilot", "worker", "evaluator", "reviewer", "reviewer-security", "reviewer-correctness", "reviewer-build")
) | {"researcher", "verifier"}


@dataclass(frozen=True)
class Role:
    """Who plays a part, as the config had it when the job became due."""

    name: str
    agent: str  # the name that Claude Code knows it by
    model: str | None
    command: str | None  # a program that stands in for the agent
    timeout: float
    options: Json  # as written in the config
    limited: bool  # by its mission, in ways that only a Claude Code process of its own can be

    @classmethod
    def of(cls, name: str, options: Json) -> Role:
        agent = options.get("agent", name)
        if agent in PLUGIN_AGENTS:
            agent = f"harness:{agent}"
        timeout = options.get("timeout", AGENT_SECONDS)
        return cls(name, agent, options.get("model"), options.get("command"), timeout, options, limited=False)

    @property
    def effort(self) -> str | None:
        return self.options.get("effort")

    @property
    def runs_apart(self) -> bool:
        """Whether harness starts it, even when a session leads."""
        return bool(self.command) or self.limited
