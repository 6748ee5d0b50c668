"""Whether a verdict still counts: a person may commit another config at any time."""

from __future__ import annotations

import json

from harness.config.settings import Config
from harness.model.records import Round
from harness.system.text import digest

# These say when and for how long a gate runs, not what it accepts.
_MANNER = ("needs", "lock", "repairs", "timeout")


def of_config(config: Config) -> str:
    return _digest(config.written)


def of_gates(config: Config) -> dict[str, str]:
    """A digest of what each gate asks, and of whom."""
    relax = config.written.get("approvals", {}).get("relax", [])
    found = {}
    for name, gate in config.gates.items():
        judge = [_matter(config.role(gate.agent).options), relax] if gate.kind == "agent" else []
        found[name] = _digest([_matter(gate.written), judge])
    return found


def holds(round: Round, gates: dict[str, str], name: str) -> bool:
    """Whether the gate is as it was when it judged the round. A built-in one always is."""
    return round.gates.get(name) == gates.get(name)


def _matter(options: dict[str, object]) -> dict[str, object]:
    return {key: value for key, value in options.items() if key not in _MANNER}


def _digest(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True))
