"""Which gates there are for a piece of work, which of them apply, and whose turn it is."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from harness.config import Gate
from harness.gates.report import Report
from harness.gates.work import Work

# The names of built-in gates hold a space, so that no configured gate can have one.
HYGIENE = Gate("secrets and conflict markers", "hygiene", (), {})


def gates_for(work: Work) -> dict[str, Gate]:
    """The built-in gates and the configured ones. No model or browser sees work that failed a built-in gate."""
    built_in = [HYGIENE]
    for promise in work.promises:
        if promise.verify:
            built_in.append(Gate(f"verify {promise.task}", "verify", (), {"run": promise.verify}))
    gates = {gate.name: gate for gate in built_in}
    for name, gate in work.config.gates.items():
        first = [other.name for other in built_in] if gate.kind in ("agent", "browser") else []
        gates[name] = Gate(name, gate.kind, (*gate.needs, *first), gate.options)
    return gates


def only_kinds(gates: Mapping[str, Gate], kinds: Collection[str]) -> dict[str, Gate]:
    """The graph without the other kinds. A gate that needed one of those inherits its needs."""

    def needs(gate: Gate) -> list[str]:
        return [name for need in gate.needs for name in ([need] if gates[need].kind in kinds else needs(gates[need]))]

    return {
        name: Gate(name, gate.kind, tuple(dict.fromkeys(needs(gate))), gate.options)
        for name, gate in gates.items()
        if gate.kind in kinds
    }


def skip(work: Work, gate: Gate, reports: Mapping[str, Report]) -> Report | None:
    """The report of a gate that will not run, if that is known by now."""
    if not work.touches(gate):
        return Report(gate.name, f"nothing changed in {', '.join(gate.paths)}", outcome="skipped")
    if gate.door_only and not work.at_door:
        return Report(gate.name, "it runs only at the door", outcome="skipped")
    for need in gate.needs:
        if need in reports and not _is_met(reports[need]):
            reason = {"failed": "failed", "error": "could not judge"}.get(reports[need].status, "did not run")
            return Report(gate.name, f"it needs {need}, which {reason}", outcome="skipped", details={"unmet": need})
    return None


def is_due(gate: Gate, reports: Mapping[str, Report]) -> bool:
    return gate.name not in reports and all(need in reports and _is_met(reports[need]) for need in gate.needs)


def was_blocked(report: Report) -> bool:
    """Skipped for want of a need, rather than for not applying."""
    return report.outcome == "skipped" and "unmet" in report.details


def _is_met(report: Report) -> bool:
    return report.status in ("passed", "held", "skipped") and not was_blocked(report)
