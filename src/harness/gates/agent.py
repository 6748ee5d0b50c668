"""Agent gates: turn a reviewer's report into the common shape, and make review converge."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from harness.config import Gate
from harness.diffs import PLAIN_DIFF, Hunk, hunks_of
from harness.documents import Document, parse
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.git import Repo
from harness.globs import matching
from harness.text import digest, one_line

NEARBY_LINES = 3


def read(source: bytes, name: str) -> Document:
    document = parse(source, name, "review")
    if document.data["verdict"] == "request_changes" and not document.data.get("findings"):
        document.fail(("verdict",), "request_changes needs at least one finding. Add it under `findings`, or approve.")
    return document


def to_report(gate: str, document: Document, commit: str, earlier: Sequence[Finding], changed: Sequence[str]) -> Report:
    """The findings decide, not the verdict: a P0 blocks an approval, and a P2 cannot block anything."""
    by_id = {finding.id: finding for finding in earlier}
    findings = []
    for number, item in enumerate(document.data.get("findings", [])):
        file = item.get("file", "").removeprefix("./")
        if file.startswith("/"):  # in the reviewer's own checkout
            file = max((path for path in changed if file.endswith(f"/{path}")), key=len, default=file)
        finding = Finding(item["severity"], item["summary"], file, item.get("line", 0), item.get("detail", ""))
        if "repeats" in item:
            if item["repeats"] not in by_id:
                known = f"Use one of: {', '.join(by_id)}." if by_id else "Remove it."
                document.fail(("findings", number, "repeats"), f"No earlier finding has this id. {known}")
            first = by_id[item["repeats"]]
            finding = replace(finding, summary=first.summary, file=first.file, detail=finding.detail or finding.summary)
        findings.append(finding)
    report = Report(gate, one_line(document.data.get("summary", "")), tuple(findings))
    report.details["confidence"] = document.data.get("confidence", "high")
    if report.details["confidence"] != "low":
        return report
    doubt = Finding("P2", f"The {gate} reviewer has low confidence in its verdict on {commit[:8]}.", hold="confidence")
    return replace(report, findings=(*findings, doubt))


def converge(repo: Repo, report: Report, earlier: Sequence[Finding], reviewed: str, head: str) -> Report:
    """After its first round a reviewer blocks only on an unfixed finding, a regression or a P0."""
    unfixed = {finding.id for finding in earlier if finding.blocks}

    def judged(finding: Finding) -> Finding:
        if not finding.blocks or finding.severity == "P0" or finding.id in unfixed:
            return finding
        hunks = hunks_of(repo, reviewed, head, finding.file) if finding.file else []
        if _changed_near(hunks, finding) or any(_reworded(old, finding, hunks) for old in earlier if old.blocks):
            return finding
        return replace(finding, excused="new, on lines that an earlier round reviewed")

    return replace(report, findings=tuple(map(judged, report.findings)))


def _changed_near(hunks: list[Hunk], finding: Finding) -> bool:
    # A deletion has no line of its own, so the lines around it stand for it.
    spans = [
        (start, start + size - 1) if size else (start - NEARBY_LINES, start + NEARBY_LINES) for *_, start, size in hunks
    ]
    return any(not finding.line or first <= finding.line <= last for first, last in spans)


def _reworded(old: Finding, new: Finding, hunks: list[Hunk]) -> bool:
    """A model seldom says a thing the same way twice. The same place, numbers and most of the words will do."""
    line = old.line + sum(hunk.size - hunk.old_size for hunk in hunks if hunk.old_start < old.line)
    if old.file != new.file or (old.line and new.line and abs(new.line - line) > NEARBY_LINES):
        return False
    if re.findall(r"(?<!line )\b\d+", old.summary) != re.findall(r"(?<!line )\b\d+", new.summary):
        return False
    before, now = (set(re.findall(r"\w{4,}", each.summary.casefold())) for each in (old, new))
    return len(before & now) >= max(2, min(len(before), len(now)) / 2)


def binding(work: Work, gate: Gate) -> str:
    """What the gate's verdict is about: the commit, or just the task's own diff inside the gate's paths."""
    if not gate.paths:
        return digest(gate.options["agent"], *work.commits)
    paths = [f":(top,literal){path}" for path in matching(gate.paths, work.changed)]
    diff = work.repo.git(*PLAIN_DIFF, "--binary", "-U3", work.base, work.head, "--", *paths) if paths else ""
    # Line numbers shift with the tip, so it is the lines around a change that say where it is.
    return digest(gate.options["agent"], re.sub(r"^(@@|index) .*$", "", diff, flags=re.M))
