"""A task's change, and the lines that a finding is about, as rows of coloured code."""

from __future__ import annotations

import io
import re
from functools import cache
from typing import NamedTuple

from markupsafe import Markup, escape
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, find_lexer_class_for_filename
from unidiff.patch import Hunk, PatchedFile, PatchSet

from harness.engine.building.attempts import LOCK_FILES
from harness.engine.state.history import Story
from harness.gates.report import Finding
from harness.system.diffs import PLAIN_DIFF
from harness.system.git import Repo
from harness.system.globs import matching
from harness.system.secrets.masking import mask

FILE_LINES = 500
LINE_LENGTH = 400
MAX_FILES = 200
AROUND = 2
REPAIR_LINES = 30
_KINDS = {"+": "add", "-": "del", " ": "same"}
_CLASSES = {token.Comment: "c", token.String: "s", token.Number: "n", token.Keyword: "k", token.Operator.Word: "k"}
# Shown by number: dropping them would hide the very trick that a reader should see.
_INVISIBLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")


class Row(NamedTuple):
    kind: str  # add, del, same, gap, or hit for the line of a finding
    number: int | None
    code: Markup


class File(NamedTuple):
    path: str
    how: str  # new, deleted, binary, renamed from ..., or nothing
    added: int
    removed: int
    rows: list[Row]
    cut: bool


def span(story: Story) -> list[str]:
    """What `git diff` takes to show the task's change: as it merged, or else as it was last submitted."""
    if story.task.merged and not (story.task.is_stage and story.rounds):  # a delivery may land as several commits
        return [f"{story.task.merged[:12]}^", story.task.merged[:12]]
    last = story.rounds[-1]
    return [last.base[:12], last.head[:12]] if last.head else [f"HEAD...{last.commit[:12]}"]


def of_task(repo: Repo, story: Story, room: int) -> list[File] | None:
    patches = _patches(repo, *span(story), "--") if story.rounds else []
    if patches is None:
        return None
    files: list[File] = []
    for patch in patches:
        hidden = len(files) >= MAX_FILES or matching(LOCK_FILES, [patch.path])
        files.append(_file(patch, 0 if hidden else min(room, FILE_LINES)))
        room -= len(files[-1].rows)
    return files


def repair(repo: Repo, old: str, new: str, finding: Finding) -> list[Row]:
    """The change since, at the line of a finding."""
    for patch in _patches(repo, f"-U{AROUND}", old, new, "--", f":(top,literal){finding.file}") or []:
        for hunk in patch:
            if hunk.source_start <= finding.line < hunk.source_start + hunk.source_length:
                return _rows(patch.path, hunk, REPAIR_LINES)
    return []


def _patches(repo: Repo, *args: str) -> list[PatchedFile] | None:
    # The user's own settings could change the prefixes, or drop the space from an empty line.
    form = ("-M", "--src-prefix=a/", "--dst-prefix=b/", "--no-relative", "--submodule=short")
    done = repo.attempt("-c", "diff.suppressBlankEmpty=false", *PLAIN_DIFF, *form, *args)
    return None if done.returncode else list(PatchSet(io.StringIO(done.stdout, newline="\n")))


def _rows(path: str, hunk: Hunk, room: int) -> list[Row]:
    lines = [line for line in hunk if line.line_type in _KINDS]
    text = mask("\n".join(line.value.removesuffix("\n") for line in lines))
    codes = _coloured(path, text.split("\n")[:room])
    return [Row(_KINDS[line.line_type], line.target_line_no, code) for line, code in zip(lines, codes, strict=False)]


def _file(patch: PatchedFile, room: int) -> File:
    rows: list[Row] = []
    for hunk in patch:
        if len(rows) < room:
            gap = [Row("gap", None, Markup())] if rows else []
            rows += gap + _rows(patch.path, hunk, room - len(rows))
    kinds = {
        "binary": patch.is_binary_file,
        f"renamed from {patch.source_file.removeprefix('a/')}": patch.is_rename,
        "new": patch.source_file == "/dev/null",
        "deleted": patch.target_file == "/dev/null",
        "mode changed": "\nold mode " in str(patch.patch_info),
    }
    shown = sum(row.kind in ("add", "del") for row in rows)
    how = ", ".join(kind for kind, applies in kinds.items() if applies)
    return File(patch.path, how, patch.added, patch.removed, rows, shown < patch.added + patch.removed)


def excerpt(path: str, text: str, line: int) -> list[Row]:
    lines, first = text.removesuffix("\n").split("\n"), max(1, line - AROUND)
    codes = _coloured(path, lines[first - 1 : line + AROUND]) if text and line <= len(lines) else []
    return [Row("hit" if number == line else "same", number, code) for number, code in enumerate(codes, first)]


def _coloured(path: str, lines: list[str]) -> list[Markup]:
    cut = [line.removesuffix("\r")[:LINE_LENGTH] + (" [cut]" if len(line) > LINE_LENGTH else "") for line in lines]
    text = "\n".join(_INVISIBLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", line) for line in cut)
    rows: list[list[str]] = [[]]
    for kind, value in _lexer("x." + path.rpartition(".")[2]).get_tokens(text):
        style = next((name for parent, name in _CLASSES.items() if token.is_token_subtype(kind, parent)), "")
        for number, part in enumerate(value.split("\n")):
            rows += [[]] if number else []
            rows[-1].append(f'<i class="{style}">{escape(part)}</i>' if style and part else escape(part))
    return [Markup("".join(row)) for row in rows[: len(lines)]]


@cache
def _lexer(name: str) -> Lexer:
    # Prose gains nothing from colour.
    found = None if name.endswith((".md", ".txt")) else find_lexer_class_for_filename(name)
    lexer: Lexer = (found or TextLexer)(stripnl=False)
    return lexer
