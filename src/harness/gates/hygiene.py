"""The built-in gate: no commit of the work may add a conflict marker."""

from __future__ import annotations

import re

from harness.config import Gate
from harness.gates.report import Finding, Report
from harness.gates.work import Work


def run(work: Work, gate: Gate) -> Report:
    checked = work.repo.attempt("diff-tree", "-r", "--check", work.base, work.head).stdout
    places = re.findall(r"^(.*):(\d+): leftover conflict marker$", checked, re.MULTILINE)
    findings = [Finding("P0", "A conflict marker is left in.", path, int(line)) for path, line in places]
    return Report(gate.name, findings=tuple(findings))
