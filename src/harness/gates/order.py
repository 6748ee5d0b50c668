"""Which gates there are for a piece of work, which of them apply, and whose turn it is."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from harness.config.settings import Config, Gate
from harness.gates import reviewer_choice
from harness.gates.report import Report
from harness.gates.work import Promise, Work
from harness.system.reach import reachable

# The names of built-in gates hold a space, so that no configured gate can have one.
HYGIENE = Gate("commit hygiene", "hygiene")
SHORTCUTS = Gate("source shortcuts", "shortcuts")
COVERAGE = Gate("scenario coverage", "coverage")
PROMISES = "promised tests"


def gates_for(config: Config, promises: Collection[Promise] = ()) -> dict[str, Gate]:
    """The built-in gates and the configured ones. No model or browser sees work that failed a built-in gate."""
    built_in = [HYGIENE, SHORTCUTS, COVERAGE] if config.browser_gates else [HYGIENE, SHORTCUTS]
    for promise in promises:
        if promise.verify:
            built_in.append(Gate(f"verify {promise.task}", "verify", run=promise.verify))
    suites = tuple(gate.name for gate in config.tests_gates)
    if any(promise.tests or promise.needs_failing_test for promise in promises):
        built_in.append(Gate(PROMISES, "promises", suites))
    gates = {gate.name: gate for gate in built_in}
    # A review that a suite waits for cannot itself wait for that suite's promises.
    early = all_needs(config.gates, suites)
    for name, gate in config.gates.items():
        first = [other.name for other in built_in if not (other.name == PROMISES and name in early)]
        needs = (*gate.needs, *first) if gate.kind in ("agent", "browser") else gate.needs
        gates[name] = replace(gate, needs=needs)
    return gates


def only_kinds(gates: Mapping[str, Gate], kinds: Collection[str]) -> dict[str, Gate]:
    """The graph without the other kinds. A gate that needed one of those inherits its needs."""

    def needs(gate: Gate) -> tuple[str, ...]:
        kept = ((need,) if gates[need].kind in kinds else needs(gates[need]) for need in gate.needs)
        return tuple(dict.fromkeys(name for names in kept for name in names))

    return {name: replace(gate, needs=needs(gate)) for name, gate in gates.items() if gate.kind in kinds}


def why_not_applicable(work: Work, gate: Gate) -> str:
    """Empty if the gate applies to this change."""
    if not work.touches(gate):
        return f"nothing changed in {', '.join(gate.paths)}"
    has_task = bool(work.promises)
    return reviewer_choice.why_not_needed(work.repo, gate, work.base, work.head, work.changed, has_task=has_task)


def skip(work: Work, gate: Gate, reports: Mapping[str, Report]) -> Report | None:
    """The report of a gate that will not run, if that is known by now."""
    if reason := why_not_applicable(work, gate):
        return Report(gate.name, reason, outcome="skipped")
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


def all_needs(gates: Mapping[str, Gate], names: Collection[str]) -> set[str]:
    """What these gates need, directly or not."""
    direct = [need for name in names for need in gates[name].needs]
    return set(reachable(direct, lambda name: gates[name].needs))


def _is_met(report: Report) -> bool:
    return report.status in ("passed", "held", "skipped") and not was_blocked(report)
