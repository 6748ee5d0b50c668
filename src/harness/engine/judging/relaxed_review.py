"""`approvals.relax`: reviewers' findings that the team has chosen to let through without a person."""

from __future__ import annotations

from dataclasses import replace

from harness.config.settings import Config
from harness.gates.report import Finding, Report
from harness.model.severity import Severity
from harness.system.globs import matching

EXCUSE = "relaxed in the config"


def relaxed(config: Config, report: Report, changed: list[str]) -> Report:
    """A reviewer's report, with the findings excused that `approvals.relax` covers. A P0 always blocks."""

    def judged(finding: Finding) -> Finding:
        if finding.severity == Severity.P0 or not (finding.blocks or finding.holds):
            return finding
        # A finding that names none of the changed files is about the whole change.
        files = [finding.file] if finding.file in changed else changed
        patterns = [rule.paths for rule in config.approvals.relax if rule.severity <= finding.severity]
        covered = {file for paths in patterns for file in matching(paths, files)}
        return replace(finding, excused=EXCUSE) if files and covered == set(files) else finding

    return replace(report, findings=tuple(map(judged, report.findings)))
