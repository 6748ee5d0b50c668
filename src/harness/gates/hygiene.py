"""The built-in gate: no commit of the work holds a new secret or a prototype, and no conflict marker is left in."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from harness.config.settings import Gate
from harness.gates import cache, file_text, history, prototypes
from harness.gates.file_text import Piece
from harness.gates.history import Addition
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system.secrets import credentials, formats
from harness.system.secrets.formats import Secret
from harness.system.text import clipped, count, digest
from harness.workspaces import provision

MAX_FINDINGS = 30
ALLOW = "pragma: allowlist secret"
# A row of equals signs alone also underlines a heading.
_MARKER = re.compile(r"^(?:<{7}|>{7}|\|{7}) [^\r\n]*", re.MULTILINE)


def run(work: Work, gate: Gate) -> Report:
    if found := prototypes.finding(work):
        return Report(gate.name, findings=(found,))
    copied = provision.copied_files(work.repo, work.config)
    known = credentials.never_committed(copied)
    key = cache.key(work.repo, work.config, work.head, gate.kind, work.base, *work.commits, digest(*sorted(known)))
    if cache.load(work.repo, key) is not None:
        return Report(gate.name, details={"cached": True})
    findings = sorted(_findings(work, copied, known), key=lambda finding: (not finding.blocks, not finding.holds))
    if not findings:
        cache.save(work.repo, key, {})
    shown = findings[:MAX_FINDINGS]
    if unasked := [finding for finding in findings[MAX_FINDINGS:] if finding.holds]:
        places, which = "\n".join(map(Finding.describe, unasked)), digest(*(finding.id for finding in unasked))
        summary = f"{count(len(unasked), 'more value')} may be secret (set {which[:8]}). Are they made up?"
        shown.append(Finding(Severity.P0, summary, detail=clipped(places, 4000), hold="secret"))
    return Report(gate.name, findings=tuple(shown))


def _findings(work: Work, copied: Collection[str], known: dict[str, str]) -> Iterator[Finding]:
    seen: set[tuple[str, str]] = set()
    for addition, pieces in history.additions(work):
        if addition.path in copied:
            summary = "This file is copied into workspaces, and must not be committed."
            yield Finding(Severity.P0, summary, addition.path, detail=_how_to_remove(work, addition))
            continue
        try:
            yield from _in_addition(work, addition, pieces, known, seen)
        except file_text.TooLarge:
            size = file_text.MAX_UNPACKED // 10**6
            summary = (
                f"This archive ({addition.id[:6]}) was searched only up to {size} MB. Is the rest free of secrets?"
            )
            yield Finding(Severity.P0, summary, addition.path, hold="secret")


def _in_addition(
    work: Work, addition: Addition, pieces: Iterator[Piece], known: dict[str, str], seen: set[tuple[str, str]]
) -> Iterator[Finding]:
    earlier = _Earlier(work, addition.path, known)
    blocking, has_marker = 0, False
    for piece in pieces:
        for secret in formats.find(piece.text, known):
            if (addition.path, secret.value) in seen:
                continue
            seen.add((addition.path, secret.value))
            if earlier.holds(secret.value):
                continue
            yield (finding := _about(work, addition, piece, secret, secret.value in known))
            blocking += finding.blocks
            if blocking == MAX_FINDINGS:
                return
        if addition.path and not piece.binary and not has_marker and (marker := _marker(work, addition, piece)):
            has_marker = True
            yield marker


@dataclass
class _Earlier:
    """What the base holds already, which is not this work's leak."""

    work: Work
    path: str
    known: dict[str, str]

    def holds(self, value: str) -> bool:
        return value in self._in_same_file or self._anywhere(value)

    @cached_property
    def _in_same_file(self) -> set[str]:
        """git's own search does not see into UTF-16 or an archive."""
        pieces = history.text_of(self.work.repo, self.work.base, self.path) if self.path else ()
        return {secret.value for piece in pieces for secret in formats.find(piece.text, self.known)}

    def _anywhere(self, value: str) -> bool:
        # On standard input, since any user of the machine can read a program's arguments.
        search = ("grep", "-qF", "-f", "-", self.work.base, "--", ":/")
        parts = filter(None, map(str.strip, value.splitlines()[:3]))
        return all(self.work.repo.attempt(*search, stdin=part).returncode == 0 for part in parts)


def _about(work: Work, addition: Addition, piece: Piece, secret: Secret, is_known: bool) -> Finding:
    place = "this file" if addition.path else "a commit message"
    line = piece.line_at(secret.offset) if addition.path else 0
    fix = _how_to_remove(work, addition)
    finding = Finding(Severity.P0, f"There is a secret in {place}: {secret.kind}.", addition.path, line, fix)
    if is_known:
        return finding
    # The value is in a held finding's id, so that a person's approval of one covers no other.
    name = f"(value {digest(secret.value)[:6]})"
    if piece.binary:  # which has no place for a comment
        summary = f"There is a secret in this binary file: {secret.kind} {name}. Is it made up?"
        return replace(finding, summary=summary, hold="secret")
    if addition.path and _is_marked(work, addition.path, secret.value):
        return replace(
            finding, summary=f"This {secret.kind} is marked as made up {name}. Is it?", detail="", hold="secret"
        )
    allow = f"If it is made up, put `{ALLOW}` in a comment on its line or the one before, for a person to confirm."
    return replace(finding, detail=f"{fix}\n{allow}")


def _is_marked(work: Work, path: str, value: str) -> bool:
    """Whether the work, as it ends, has the comment on the value's first line or the one before."""
    pattern = rf"{ALLOW}.*\n?.*{re.escape(value)}|{re.escape(value.splitlines()[0])}.*{ALLOW}"
    texts = (piece.text for piece in history.text_of(work.repo, work.head, path))
    return any(ALLOW in text and value in text and re.search(pattern, text) for text in texts)


def _how_to_remove(work: Work, addition: Addition) -> str:
    return (
        f"Commit {history.added_by(work, addition)} holds it, and a later commit cannot take it back.\n"
        f"Undo the branch's commits, remove it, and commit again: git reset $(git merge-base HEAD {work.base[:10]})"
    )


def _marker(work: Work, addition: Addition, piece: Piece) -> Finding | None:
    if not (markers := list(_MARKER.finditer(piece.text))):
        return None
    earlier = history.text_of(work.repo, work.base, addition.path)
    before = {marker for each in earlier for marker in _MARKER.findall(each.text)}
    new = [marker for marker in markers if marker[0] not in before]
    if not new or _shows_markers_on_purpose(work, addition.path):
        return None
    line = piece.line_at(new[0].start())
    if f" {addition.id} " in work.repo.git("diff-tree", "-r", work.base, work.head):
        advice = "Finish the merge. If it is there on purpose, set conflict-marker-size=32 in .gitattributes."
        return Finding(Severity.P0, "A conflict marker is left in.", addition.path, line, advice)
    commit = history.added_by(work, addition)
    return Finding(Severity.P2, "An earlier commit holds a conflict marker.", addition.path, line, f"Commit {commit}")


def _shows_markers_on_purpose(work: Work, path: str) -> bool:
    with work.repo.index_of(work.head) as index:
        size = work.repo.git("check-attr", "--cached", "conflict-marker-size", "--", path, env=index).split(": ")[-1]
    return size.isdigit() and int(size) != 7
