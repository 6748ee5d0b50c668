"""The trusted job's reading of the artifacts. It runs nothing of the pull request's, and believes little of theirs."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from harness.ci.judging import ARTIFACT
from harness.ci.subject import Subject, artifact_name
from harness.config.settings import Gate
from harness.engine.judging import relaxed_review
from harness.gates import agent, graph, rules
from harness.gates.report import Report
from harness.gates.work import Work
from harness.system.documents.parsing import parse, read_bytes
from harness.system.errors import BadInput
from harness.system.record import Json
from harness.system.text import one_line


def reports(work: Work, subject: Subject, folder: Path, results: Mapping[str, str]) -> list[Report]:
    """One for every gate of the base's config. `results` is how GitHub says that `gates` and `review` ended."""
    # These only read the commits, so they need no artifact.
    own = {name: report for name, report in graph.judge(work, kinds=()).items() if name not in work.config.gates}
    found = own | subject.passed_over(work)
    due = [gate for gate in work.config.gates.values() if gate.name not in found and gate.kind != "agent"]
    try:
        claimed = {data["gate"]: Report.from_json(data) for data in _read(subject, "", folder).get("reports", [])}
        absent = "the artifact has no report of it"
    except BadInput as error:
        claimed, absent = {}, one_line(str(error), 400)
    found |= {gate.name: claimed.get(gate.name) or _error(gate.name, absent) for gate in due}
    if not _any_red(found):
        for gate in due:
            if found[gate.name].outcome == "skipped" and gate.kind != "browser":
                found[gate.name] = _error(gate.name, "the artifact says that it was skipped, and it applies")
    _vouched(found, "gates", results)
    blocked = _any_red(found)
    for gate in subject.reviews(work):
        skipped = Report(gate.name, "because an earlier gate did not pass", outcome="skipped")
        found[gate.name] = skipped if blocked else _review(work, subject, gate, folder)
    if subject.reviews(work):
        _vouched(found, "review", results)
    if touched := rules.report(work):
        found[rules.GATE] = touched
    return [_waived(report, subject) for report in found.values()]


def _read(subject: Subject, gate: str, folder: Path) -> Json:
    name = artifact_name(gate)
    # GitHub unpacks a lone artifact without a folder of its own.
    path = next((path for path in (folder / name / ARTIFACT, folder / ARTIFACT) if path.is_file()), None)
    data = parse(read_bytes(path), f"the artifact {name}", "artifact").data if path and not path.is_symlink() else None
    if data is None or data["artifact"] != name:
        raise BadInput("its artifact is missing")
    if (data["head"], data["base"]) != (subject.head, subject.base):
        raise BadInput("its artifact is about another commit")
    return data


def _review(work: Work, subject: Subject, gate: Gate, folder: Path) -> Report:
    try:
        document = agent.read(_read(subject, gate.name, folder).get("review", "").encode(), "its review")
        report = agent.to_report(gate.name, document, subject.head, [], work.changed)
        return relaxed_review.relaxed(work.config, report, work.changed)
    except BadInput as error:
        return _error(gate.name, one_line(str(error), 400))


def _vouched(found: dict[str, Report], job: str, results: Mapping[str, str]) -> None:
    """Add an error if the job did not succeed though its reports are green: they may have been forged."""
    if results[job] != "success" and not _any_red(found):
        found[f"the {job} job"] = _error(f"the {job} job", f"its result is {results[job]}")


def _any_red(found: Mapping[str, Report]) -> bool:
    return any(report.status in ("failed", "error") for report in found.values())


def _error(gate: str, summary: str) -> Report:
    return Report(gate, summary, outcome="error")


def _waived(report: Report, subject: Subject) -> Report:
    """For a gate that has run, a waiver answers its questions and excuses none of its failures."""
    by = subject.waived.get(report.gate)
    return report.excusing({finding.id: f"waived by {by}" for finding in report.findings if by and finding.hold})
