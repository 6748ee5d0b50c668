"""The built-in gate: no commit of the work holds a new secret or a prototype, and no conflict marker is left in."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace

from harness import credentials, provision
from harness.config import Gate
from harness.gates import cache, history, prototypes
from harness.gates.history import Addition
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.text import digest

MAX_FINDINGS = 30
ALLOW = "pragma: allowlist secret"
# A row of equals signs alone also underlines a heading.
_MARKER = re.compile(r"^(?:<{7}|>{7}|\|{7}) [^\r\n]*", re.MULTILINE)


def run(work: Work, gate: Gate) -> Report:
    if found := prototypes.finding(work):
        return Report(gate.name, findings=(found,))
    key = cache.key(work.repo, work.config, work.head, gate.kind, work.base, *work.commits)
    if cache.load(work.repo, key) is not None:
        return Report(gate.name, details={"cached": True})
    findings = sorted(_findings(work), key=lambda finding: (not finding.blocks, not finding.holds))
    if not findings:
        cache.save(work.repo, key, {})
    return Report(gate.name, findings=tuple(findings[:MAX_FINDINGS]))


def _findings(work: Work) -> Iterator[Finding]:
    copied = provision.copied_files(work.repo, work.config)
    known = credentials.never_committed(copied)
    seen: set[tuple[str, str]] = set()
    for addition in history.additions(work):
        if addition.path in copied:
            summary = "This file is copied into workspaces, and must not be committed."
            yield Finding("P0", summary, addition.path, detail=_how_to_remove(work, addition))
            continue
        if addition.text is None:
            yield Finding("P2", f"This file is over {history.MAX_BYTES // 10**6} MB, and was not read.", addition.path)
            continue
        yield from _secrets(work, addition, addition.text, known, seen)
        if addition.path:
            yield from _markers(work, addition, addition.text)


def _secrets(
    work: Work, addition: Addition, text: str, known: dict[str, str], seen: set[tuple[str, str]]
) -> Iterator[Finding]:
    # Imported late: it is slow, and by now the other gates are running.
    from harness.gates import secrets

    found = 0
    for secret in secrets.find(text, known):
        if (addition.path, secret.value) in seen:
            continue
        seen.add((addition.path, secret.value))
        if _lines_with(work, work.base, secret.value):
            continue
        place = "this file" if addition.path else "a commit message"
        line = _line(text, secret.offset) if addition.path else 0
        finding = Finding("P0", f"There is a secret in {place}: {secret.kind}.", addition.path, line)
        if secret.value not in known and ALLOW in _lines_with(work, work.head, secret.value, addition.path):
            # The value is in the finding's id, so that a person's approval of one covers no other.
            summary = f"This {secret.kind} is marked as made up (value {digest(secret.value)[:6]}). Is it?"
            yield replace(finding, summary=summary, hold="secret")
            continue
        allow = f"If it is made up, put `{ALLOW}` in a comment on its line or the one before, for a person to confirm."
        yield replace(finding, detail=_how_to_remove(work, addition) + ("" if secret.value in known else f"\n{allow}"))
        if (found := found + 1) == MAX_FINDINGS:
            return


def _how_to_remove(work: Work, addition: Addition) -> str:
    return (
        f"Commit {history.added_by(work, addition)} holds it, and a later commit cannot take it back.\n"
        f"Undo the branch's commits, remove it, and commit again: git reset $(git merge-base HEAD {work.base[:10]})"
    )


def _lines_with(work: Work, commit: str, value: str, path: str = "") -> str:
    """The lines of a commit that hold `value`, each with the one before. Empty unless all of its lines are there."""
    shown = []
    where = [f":(top,literal){path}"] if path else []
    for part in filter(None, map(str.strip, value.splitlines()[:3])):
        # On standard input, since any user of the machine can read a program's arguments.
        shown.append(work.repo.attempt("grep", "-IhF", "-B1", "-f", "-", commit, "--", *where, stdin=part).stdout)
    return "".join(shown) if all(shown) else ""


def _markers(work: Work, addition: Addition, text: str) -> Iterator[Finding]:
    if not (markers := list(_MARKER.finditer(text))):
        return
    before = _MARKER.findall(work.repo.read(work.base, addition.path) or "")
    new = [marker for marker in markers if marker[0] not in before]
    if not new or _shows_markers_on_purpose(work, addition.path):
        return
    line = _line(text, new[0].start())
    if f" {addition.id} " in work.repo.git("diff-tree", "-r", work.base, work.head):
        advice = "Finish the merge. If it is there on purpose, set conflict-marker-size=32 in .gitattributes."
        yield Finding("P0", "A conflict marker is left in.", addition.path, line, advice)
    else:
        commit = history.added_by(work, addition)
        yield Finding("P2", "An earlier commit holds a conflict marker.", addition.path, line, f"Commit {commit}")


def _shows_markers_on_purpose(work: Work, path: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        work.repo.git("read-tree", work.head, env=index)
        size = work.repo.git("check-attr", "--cached", "conflict-marker-size", "--", path, env=index).split(": ")[-1]
    return size.isdigit() and int(size) != 7


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
