"""The code that runs each kind of gate."""

from harness.config.settings import Gate
from harness.gates import command, hygiene
from harness.gates.browser import coverage
from harness.gates.report import Report
from harness.gates.shortcuts import gate as shortcuts
from harness.gates.tests import gate as tests
from harness.gates.tests import promised, verify
from harness.gates.weakening import verdict as weakening
from harness.gates.work import Work

_RUNNERS = {
    "hygiene": hygiene.run,
    "shortcuts": shortcuts.run,
    "coverage": coverage.run,
    "command": command.run,
    "verify": verify.run,
    "tests": tests.run,
}


def run(work: Work, gate: Gate, needed: list[Report]) -> Report | None:
    """None where there is nothing to check. `needed` are the reports of the gates that this one needs."""
    if gate.kind == "promises":
        return promised.promises(work, needed)
    if gate.kind == "browser":
        from harness.gates.browser import gate as browser  # noqa: PLC0415 - slow to load, and few projects have one

        return browser.run(work, gate, for_test=any(promised.LEFT_TO_SCENARIOS in each.details for each in needed))
    report = _RUNNERS[gate.kind](work, gate)
    return weakening.checked(work, gate, report) if gate.kind in ("command", "tests") else report
