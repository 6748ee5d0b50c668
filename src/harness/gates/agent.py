"""Agent gates: turn a reviewer's report into the common shape, and make review converge."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from harness.config.settings import Gate
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system.diffs import Hunk, file_diffs, hunks_of
from harness.system.documents.parsing import Document, parse
from harness.system.git import Repo
from harness.system.globs import matching
from harness.system.text import digest, one_line

NEARBY_LINES = 3
# Line numbers shift with the tip, so it is the lines around a change that say where it is.
_POSITIONS = re.compile(r"^(@@|index) .*$", re.MULTILINE)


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
        file, line = _place(item.get("file", ""), item.get("line", 0), changed)
        finding = Finding(Severity(item["severity"]), item["summary"], file, line, item.get("detail", ""))
        # The line at which it was first seen stays in its id, wherever it moves.
        finding = replace(finding, instance=str(line) if line else "")
        if "repeats" in item:
            if item["repeats"] not in by_id:
                known = f"Use one of: {', '.join(by_id)}." if by_id else "Remove it."
                document.fail(("findings", number, "repeats"), f"No earlier finding has this id. {known}")
            first = by_id[item["repeats"]]
            detail = finding.detail or finding.summary
            finding = replace(finding, summary=first.summary, file=first.file, detail=detail, instance=first.instance)
        findings.append(finding)
    report = Report(gate, one_line(document.data.get("summary", "")), tuple(findings))
    report.details["confidence"] = document.data.get("confidence", "high")
    if report.details["confidence"] != "low":
        return report
    doubt = Finding(
        Severity.P2, f"The {gate} reviewer has low confidence in its verdict on {commit[:8]}.", hold="confidence"
    )
    return replace(report, findings=(*findings, doubt))


def _place(file: str, line: int, changed: Sequence[str]) -> tuple[str, int]:
    """The changed file that a reviewer means by `./a.py`, `b/a.py`, `a.py:12` or a path in its own checkout."""
    file = file.strip().removeprefix("./")
    if file not in changed and (numbered := re.fullmatch(r"(.+?):(\d{1,9})(?:[-:]\d+)?", file)):
        file, line = numbered[1], line or int(numbered[2])
    if file.startswith("/"):
        file = max((path for path in changed if file.endswith(f"/{path}")), key=len, default=file)
    elif file.startswith(("a/", "b/")) and file not in changed and file[2:] in changed:
        file = file[2:]
    return file, line


@dataclass(frozen=True)
class Reviewed:
    """What a reviewer read in its last round, and all that it has found so far."""

    base: str
    head: str
    findings: Sequence[Finding]


def converge(repo: Repo, report: Report, last: Reviewed, head: str) -> Report:
    """After its first round a reviewer blocks only on an unfixed finding, a regression or a P0.

    A finding is taken for old only if it points at lines that the reviewer has read, and that are as they were.
    """
    if not repo.resolve(f"{last.head}^{{commit}}"):
        return report
    read_before = set(repo.changed(last.base, last.head))
    unfixed = [finding for finding in last.findings if finding.blocks]
    unfixed_ids = {finding.id for finding in unfixed}

    @cache
    def hunks(file: str) -> list[Hunk]:
        return hunks_of(repo, last.head, head, file) if file else []

    @cache
    def length(file: str) -> int:
        return len((repo.read(head, file) or "").splitlines())

    def judged(finding: Finding) -> Finding:
        if not finding.blocks or finding.severity == Severity.P0 or finding.id in unfixed_ids:
            return finding
        if finding.file not in read_before or max(finding.line, 1) > length(finding.file):
            return finding
        changes = hunks(finding.file)
        if _changed_near(changes, finding) or any(_reworded(old, finding, changes) for old in unfixed):
            return finding
        return replace(finding, excused="new, on lines that an earlier round reviewed")

    return replace(report, findings=tuple(map(judged, _with_earlier_ids(report.findings, last.findings, hunks))))


def _with_earlier_ids(
    findings: Sequence[Finding], earlier: Sequence[Finding], hunks: Callable[[str], list[Hunk]]
) -> list[Finding]:
    """A finding that is made again keeps its id, and so its waiver. The same words about another place get neither."""
    alike = defaultdict(list)
    for old in earlier:
        alike[old.file, old.summary.casefold()].append(old)
    pairs = [
        (abs(new.line - _moved(old.line, hunks(old.file))), number, old)
        for number, new in enumerate(findings)
        for old in alike[new.file, new.summary.casefold()]
        if old.blocks or _same_place(old, new, hunks(old.file))
    ]
    matched: dict[int, Finding] = {}
    taken = set()
    for _, number, old in sorted(pairs, key=lambda pair: pair[:2]):
        if number not in matched and old.id not in taken:
            matched[number] = old
            taken.add(old.id)
    used, result = {old.id for old in earlier}, []
    for number, finding in enumerate(findings):
        if number in matched:
            finding = replace(finding, instance=matched[number].instance)
        while number not in matched and finding.id in used:
            finding = replace(finding, instance=f"{finding.instance}+")
        result.append(finding)
    return result


def _same_place(old: Finding, new: Finding, hunks: list[Hunk]) -> bool:
    if not old.line or not new.line:
        return not new.line
    for hunk in hunks:
        if hunk.start <= new.line < hunk.start + hunk.size:
            return hunk.old_start <= old.line < hunk.old_start + hunk.old_size
    return abs(new.line - _moved(old.line, hunks)) <= NEARBY_LINES


def _moved(line: int, hunks: list[Hunk]) -> int:
    """Where a line of the earlier round is now."""
    return line + sum(hunk.size - hunk.old_size for hunk in hunks if hunk.old_start < line)


def _changed_near(hunks: list[Hunk], finding: Finding) -> bool:
    # A deletion has no line of its own, so the lines around it stand for it.
    spans = [
        (start, start + size - 1) if size else (start - NEARBY_LINES, start + NEARBY_LINES) for *_, start, size in hunks
    ]
    return any(not finding.line or first <= finding.line <= last for first, last in spans)


def _reworded(old: Finding, new: Finding, hunks: list[Hunk]) -> bool:
    """A model seldom says a thing the same way twice. The same place, numbers and most of the words will do."""
    line = _moved(old.line, hunks)
    if old.file != new.file or (old.line and new.line and abs(new.line - line) > NEARBY_LINES):
        return False
    if re.findall(r"(?<!line )\b\d+", old.summary) != re.findall(r"(?<!line )\b\d+", new.summary):
        return False
    before, now = (set(re.findall(r"\w{4,}", each.summary.casefold())) for each in (old, new))
    return len(before & now) >= max(2, min(len(before), len(now)) / 2)


def binding(work: Work, gate: Gate) -> str:
    """A digest of what the verdict is about: the commits, or only their diff inside the gate's paths."""
    if not gate.paths:
        return digest(gate.agent, *work.commits)
    paths = set(matching(gate.paths, work.changed))
    diffs = [diff for diff in file_diffs(work.repo, work.base, work.head, renames=False) if diff.path in paths]
    # Only its index line says what a binary file holds.
    texts = [_POSITIONS.sub("", diff.text) if "\n@@ " in diff.text else diff.text for diff in diffs]
    return digest(gate.agent, "\n".join(texts))
