"""The delivery graph as text or as a Mermaid flowchart."""

from __future__ import annotations

from harness.config.settings import Config, Gate
from harness.config.validating import KINDS
from harness.gates import order
from harness.system.reach import waves
from harness.system.text import one_line


def text(config: Config) -> str:
    """One stage after another. A gate starts once its own needs are met, whatever else its stage holds."""
    gates = order.gates_for(config)
    width = max(map(len, config.gates), default=0)
    lines = []
    for number, stage in enumerate(waves({name: gate.needs for name, gate in gates.items()}), 1):
        if rows := [row for name in stage if not gates[name].door_only for row in _describe(gates[name], gates, width)]:
            lines += [f"Stage {number}", *rows]
    lines.append(f"The door, into {config.branch}: the run and tests gates again, on the merged work")
    for gate in (gate for gate in gates.values() if gate.door_only):
        lines += _describe(gate, gates, width)
    return "\n".join(lines)


def mermaid(config: Config) -> str:
    gates = order.gates_for(config)
    # Numbers, because a gate may be called `end`, which is a keyword.
    ids = {name: f"g{number}" for number, name in enumerate(gates)}
    lines = ["flowchart LR"]
    for name, gate in gates.items():
        label = f'"{name} (at the door)"' if gate.door_only else f'"{name}"'
        lines.append(f"  {ids[name]}{f'([{label}])' if gate.kind in ('agent', 'browser') else f'[{label}]'}")
    branch = "".join(each if each.isalnum() or each in "/._-" else f"#{ord(each)};" for each in config.branch)
    lines.append(f'  door[["merge into {branch}"]]')
    needed = {need for gate in gates.values() for need in gate.needs}
    for name, gate in gates.items():
        lines += [f"  {ids[need]} --> {ids[name]}" for need in _nearest(gate, gates)]
    return "\n".join([*lines, *(f"  {ids[name]} --> door" for name in gates if name not in needed)])


def _describe(gate: Gate, gates: dict[str, Gate], width: int) -> list[str]:
    action = next((f"{key}: {value}" for key, value in gate.quoted(*KINDS).items()), "(built in)")
    facts = {
        "needs": ", ".join(_nearest(gate, gates)),
        "paths": ", ".join(gate.paths),
        **gate.quoted("lock", "timeout", "repairs"),
    }
    more = [f"  {'':{width}}  {key}: {one_line(value, 400)}" for key, value in facts.items() if value]
    return [f"  {gate.name:{width}}  {one_line(action, 400)}", *more]


def _nearest(gate: Gate, gates: dict[str, Gate]) -> list[str]:
    """Its needs, without those that another of them implies."""
    implied = order.all_needs(gates, gate.needs)
    return [need for need in gate.needs if need not in implied]
