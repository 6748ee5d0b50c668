"""The one shape in which every gate answers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from typing import Any, Literal

from harness.model.severity import Severity
from harness.system.record import from_json
from harness.system.text import clipped, digest, one_line

# error: the gate could not judge (set-up, a base that is already red). It is never the worker's fault.
Status = Literal["passed", "failed", "held", "skipped", "error"]
# The first of these that any gate shows stands for them all.
EXIT_STATUS = {"failed": 1, "error": 2, "held": 3, "passed": 0}


@dataclass(frozen=True)
class Finding:
    severity: Severity
    summary: str
    file: str = ""
    line: int = 0
    detail: str = ""  # output, or a before and after
    # Not a fault but a question: "changed_test", which a reviewer can answer, or any other word for a person.
    hold: str = ""
    test: str = ""  # the test that it concerns
    excused: str = ""  # why it does not block
    stands_for: int = 1  # how many tests, where several are folded into it
    instance: str = ""  # tells it from others with the same file and summary

    @property
    def id(self) -> str:
        """Stays the same from one round to the next, so that a waiver or a reviewer can name it."""
        parts = [self.file, self.summary.casefold()]
        if self.instance:
            parts.append(self.instance)
        return "F" + digest(*parts)[:6]

    @property
    def blocks(self) -> bool:
        return self.severity != Severity.P2 and not self.hold and not self.excused

    @property
    def holds(self) -> bool:
        return bool(self.hold) and not self.excused

    def describe(self, width: int = 400) -> str:
        said = self.file in ("", ".") or self.summary.startswith((f"{self.file}::", f"{self.file} "))
        place = f"{self.file}:{self.line} " if self.line else "" if said else f"{self.file} "
        note = f" (not blocking: {self.excused})" if self.excused else ""
        return one_line(f"{self.severity} {self.id} {place}{self.summary}", width) + note


@dataclass(frozen=True)
class Report:
    gate: str
    summary: str = ""
    findings: tuple[Finding, ...] = ()
    outcome: Literal["judged", "skipped", "error"] = "judged"  # for the last two, `summary` says why
    seconds: float = 0.0
    details: dict[str, Any] = field(default_factory=dict)  # JSON that a kind of gate adds: tests, screenshots

    def __post_init__(self) -> None:
        object.__setattr__(self, "findings", _told_apart(self.findings))

    @property
    def status(self) -> Status:
        if self.outcome != "judged":
            return self.outcome
        if any(finding.blocks for finding in self.findings):
            return "failed"
        return "held" if any(finding.holds for finding in self.findings) else "passed"

    def excusing(self, excuses: Mapping[str, str]) -> Report:
        """With the findings that were waived or cleared, by id, no longer in the way."""
        # An id leaves out the severity, and a waived P1 that comes back as a P0 was never waived.
        findings = tuple(
            found
            if found.severity == Severity.P0 and not found.hold
            else replace(found, excused=excuses.get(found.id, found.excused))
            for found in self.findings
        )
        return replace(self, findings=findings)

    def without_excused(self) -> Report:
        return replace(self, findings=tuple(finding for finding in self.findings if not finding.excused))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Report:
        return from_json(cls, data)


def _told_apart(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """Different findings that share an id each get one of their own, so that a waiver answers only one."""
    sharing: dict[str, dict[tuple[str, int, str], int]] = defaultdict(dict)
    for finding in findings:
        alike = sharing[finding.id]
        alike.setdefault((finding.file, finding.line, finding.detail), len(alike))

    def apart(finding: Finding) -> Finding:
        if len(alike := sharing[finding.id]) == 1:
            return finding
        number = alike[finding.file, finding.line, finding.detail]
        return replace(finding, instance=f"{finding.instance}/{finding.line}/{number}")

    return tuple(map(apart, findings))


def merged_findings(reports: Iterable[Report]) -> list[tuple[str, Finding]]:
    """Each distinct finding with the gate that made it, worst first."""
    pairs = [(report.gate, finding) for report in reports for finding in report.findings]
    pairs.sort(key=lambda pair: (not pair[1].blocks, pair[1].severity))
    distinct: dict[tuple[str, int], tuple[str, Finding]] = {}
    for gate, finding in pairs:
        distinct.setdefault((finding.id, finding.line), (gate, finding))
    return list(distinct.values())


def overall(reports: list[Report]) -> str:
    return next(each for each in EXIT_STATUS if each == "passed" or any(r.status == each for r in reports))


def counts(reports: Iterable[Report]) -> str:
    severities = [finding.severity for _, finding in merged_findings(reports)]
    return ", ".join(f"{severities.count(severity)} {severity}" for severity in Severity)


def within(findings: list[Finding], room: int) -> list[Finding]:
    """With the longest details shortened until all fit, so that no finding crowds out a later one."""
    room -= sum(len(finding.describe()) for finding in findings)
    sizes = sorted(len(finding.detail) for finding in findings)
    for number, size in enumerate(sizes):
        if size > (share := room // (len(sizes) - number)):
            return [replace(finding, detail=clipped(finding.detail, max(share, 200))) for finding in findings]
        room -= size
    return findings


def render(reports: Iterable[Report], *, detail: bool = True, room: int = 0) -> str:
    """Every gate's status and findings, as text. With `room`, in about that many characters."""
    reports, lines = list(reports), []
    findings = [finding for report in reports for finding in report.findings]
    shown = iter(within(findings, room) if room else findings)
    for report in reports:
        lines.append(f"{report.status:8}{report.gate}{': ' + report.summary if report.summary else ''}")
        for finding in islice(shown, len(report.findings)):
            lines.append(f"  {finding.describe()}")
            if detail:
                lines += [f"    {line}" for line in finding.detail.splitlines()]
    return "\n".join(lines)
