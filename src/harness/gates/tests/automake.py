"""Automake's `make check`, which leaves a .trs file of results and a .log file for each test program."""

from __future__ import annotations

import re
from pathlib import Path

from harness.gates.tests.results import Case

_RESULT = re.compile(rb"^[ \t]*:test-result:[ \t]*(\w+)", re.M)
# To expect a failure hides a break as well as to skip the test. Any other result is a failure.
_OUTCOMES = {b"PASS": "passed", b"SKIP": "skipped", b"XFAIL": "skipped"}


def is_report(file: Path) -> bool:
    """Other programs use the same ending."""
    return file.suffix == ".trs" and file.is_file() and bool(_RESULT.search(file.read_bytes()))


def read(report: Path, root: Path) -> list[Case]:
    """A program that speaks TAP has many results, which share its name and so are compared by count."""
    name, log = str(report.relative_to(root).with_suffix("")), report.with_suffix(".log")
    outcomes = [_OUTCOMES.get(result, "failed") for result in _RESULT.findall(report.read_bytes())]
    message = log.read_text(errors="replace") if "failed" in outcomes and log.is_file() else ""
    return [Case("", name, outcome, message if outcome == "failed" else "") for outcome in outcomes]
