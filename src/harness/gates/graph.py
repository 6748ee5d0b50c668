"""Run the delivery graph: every gate that can be decided now, in parallel, cheap ones first."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Collection, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from types import MappingProxyType

from harness.config.settings import Gate
from harness.gates import blind_spots, order
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system import process
from harness.system.text import each_text, recorded
from harness.workspaces.checkouts import can_set_up, turns
from harness.workspaces.provision import SetupFailed

# The kinds of gate that code runs, cheapest first.
KINDS = ("hygiene", "shortcuts", "coverage", "promises", "command", "verify", "tests", "browser")
CHECKS = ("command", "tests")  # the kinds that `harness check` and the door run
PARALLEL = min(max(os.cpu_count() or 1, 4), 8)


def judge(
    work: Work,
    settled: Mapping[str, Report] = MappingProxyType({}),
    kinds: Collection[str] = (*CHECKS, "browser"),
) -> dict[str, Report]:
    """`settled`, and a report for each built-in gate and each gate of these kinds that can be decided now.

    Agent gates are never run, but are reported when skipped. At the door nothing waits for them.
    """
    runnable = {"hygiene", "shortcuts", "coverage", "verify", "promises", *kinds} & set(KINDS)
    gates = order.gates_for(work.config, work.promises)
    if work.at_door:
        gates = order.only_kinds(gates, runnable)
    # A need that failed may have been waived since.
    reports = {name: report for name, report in settled.items() if not order.was_blocked(report)}
    waiting = [gate for gate in gates.values() if gate.kind in {*runnable, "agent"} and gate.name not in reports]
    _decide(work, waiting, reports)
    return {name: _as_recorded(reports[name]) for name in dict.fromkeys([*gates, *reports]) if name in reports}


def due_reviews(work: Work, reports: Mapping[str, Report]) -> list[Gate]:
    """The agent gates that apply, have no report and whose needs are met."""
    return [
        work.config.gates[name]
        for name, gate in order.gates_for(work.config, work.promises).items()
        if gate.kind == "agent" and work.touches(gate) and order.is_due(gate, reports)
    ]


def _decide(work: Work, waiting: list[Gate], reports: dict[str, Report]) -> None:
    stopping = threading.Event()
    running: dict[Future[Report], Gate] = {}
    with ThreadPoolExecutor(PARALLEL) as pool:
        try:
            while True:
                _skip(work, waiting, reports)
                due = [gate for gate in waiting if gate.kind in KINDS and order.is_due(gate, reports)]
                for gate in sorted(due, key=lambda gate: KINDS.index(gate.kind)):
                    # Waiting for a lock here would keep a thread from a gate that could run.
                    if not any(_locks(work, gate) & _locks(work, other) for other in running.values()):
                        waiting.remove(gate)
                        running[pool.submit(_run, work, gate, [reports[need] for need in gate.needs], stopping)] = gate
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    reports[running.pop(future).name] = future.result()
        except BaseException as error:
            stopping.set()
            if isinstance(error, KeyboardInterrupt):
                process.cancel_all()
            pool.shutdown(cancel_futures=True)
            raise


def _skip(work: Work, waiting: list[Gate], reports: dict[str, Report]) -> None:
    while skipped := [report for gate in waiting if (report := order.skip(work, gate, reports))]:
        reports.update({report.gate: report for report in skipped})
        for gate in waiting:
            if not work.touches(gate) and (mistake := blind_spots.mistaken_paths(work, gate)):
                reports[gate.name] = mistake
        waiting[:] = [gate for gate in waiting if gate.name not in reports]


def _run(work: Work, gate: Gate, needed: list[Report], stopping: threading.Event) -> Report:
    from harness.gates import runners  # noqa: PLC0415 - slow to load, and many callers only read reports

    with turn(work, gate, stopping):
        began = time.monotonic()
        try:
            found = runners.run(work, gate, needed)
            report = found or Report(gate.name, "there is nothing to check", outcome="skipped")
        except SetupFailed as error:
            report = _unprepared(work, gate, error)
    if work.is_scaffold and report.outcome == "error" and any(finding.blocks for finding in report.findings):
        report = replace(report, summary="", outcome="judged")  # that the base fails too excuses nothing
    return replace(report, gate=gate.name, seconds=round(time.monotonic() - began, 3))


def _unprepared(work: Work, gate: Gate, error: SetupFailed) -> Report:
    """A failed set-up is the worker's to repair only if the base can be set up and the work, tried again, cannot."""
    sets_up = partial(can_set_up, work.repo, work.config)
    if work.changed and (work.is_scaffold or sets_up(work.base)) and not sets_up(work.head):
        fault = "fails in a clean checkout" if work.is_scaffold else "works without this change, and fails with it"
        summary = f"`{work.config.setup or 'setup'}` {fault}"
        return Report(gate.name, findings=(Finding(Severity.P0, summary, detail=error.output or str(error)),))
    return Report(gate.name, str(error), outcome="error")


def _locks(work: Work, gate: Gate) -> set[str]:
    # A task's own command runs some of the tests, so it shares whatever they share.
    sharing = work.config.tests_gates if gate.kind == "verify" else [gate]
    return {other.lock for other in sharing if other.lock}


def turn(work: Work, gate: Gate, stopping: threading.Event | None = None) -> AbstractContextManager[None]:
    """Hold the gate's locks, which all workspaces share. The wait does not count towards its time-out."""
    return turns.turn([work.repo.lock_file("gate", name) for name in _locks(work, gate)], stopping)


def _as_recorded(report: Report) -> Report:
    """As the store will have it, so that a finding has the same id before and after."""
    return Report.from_json(each_text(report.to_json(), recorded))
