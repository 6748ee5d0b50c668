"""A diff as a brief shows it: source first, with line numbers, and within the room that there is."""

from __future__ import annotations

import re

from harness.briefs import generated
from harness.briefs.layout import first
from harness.gates.reviewer_choice import is_documentation
from harness.knowledge.imports import language
from harness.system.diffs import FileDiff, file_diffs
from harness.system.git import Repo

WIDE_CONTEXT = 40  # lines around a change, where there is room
MAX_WIDENING = 6000  # characters spent on that
MAX_LISTED = 30
MIN_PART = 1500  # a smaller part of a file tells too little
_TEST = re.compile(r"(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|fixtures)/|(^|/)test_|[._-](test|spec)s?\.")
_HUNK = re.compile(r"@@ -\S+ \+(\d+)")


def render(repo: Repo, base: str, old: str, new: str, *, room: int | None, command: str, widen: bool = True) -> str:
    """The change from `old` to `new`. `command` prints one file's diff, and `base` says what is generated.

    With no `room`, as for a program, nothing is cut and the diff keeps git's own form.
    """
    diffs = sorted(file_diffs(repo, old, new), key=_rank)
    summaries = generated.summaries(repo, base, diffs)
    notes = []
    if summaries:
        lines = [f"{path}: {summary}" for path, summary in sorted(summaries.items())]
        notes.append(f"Only summarised. To read one: {command}\n{first(lines, MAX_LISTED)}")
    diffs = [diff for diff in diffs if diff.path not in summaries]
    if room is None:
        return "\n\n".join([*(diff.text for diff in diffs), *notes])
    room -= sum(map(len, notes))
    shown, unread = _fitted(diffs, room)
    if unread:
        notes.append(f"There was no room for all of these. Read them with: {command}\n{first(unread, MAX_LISTED)}")
    elif widen and any(diff.status in "MR" for diff in diffs):
        spare = min(MAX_WIDENING, room - sum(map(len, shown.values())))
        shown = _widened(shown, file_diffs(repo, old, new, context=WIDE_CONTEXT), spare)
    return "\n\n".join([*shown.values(), *notes])


def numbered(diff: FileDiff) -> str:
    """Each line of the new version starts with its number, which a finding has to give."""
    lines, number = [], None
    for line in diff.text.split("\n"):
        if hunk := _HUNK.match(line):
            number = int(hunk[1])
        elif line.startswith("diff --git "):
            number = None
        elif number is None:
            if line.startswith(("index ", "--- ", "+++ ")):
                continue
        elif not line.startswith(("-", "\\")):
            line, number = f"{number} {line}", number + 1
        lines.append(line)
    return "\n".join(lines)


def _rank(diff: FileDiff) -> tuple[bool, bool, bool, bool, bool, str]:
    """Source, then settings and templates, tests, documentation, deletions and what says that it is generated."""
    path = diff.path
    return (
        generated.claims_to_be_generated(diff),
        diff.status == "D",
        is_documentation(path),
        bool(_TEST.search(path)),
        not language(path),
        path,
    )


def _fitted(diffs: list[FileDiff], room: int) -> tuple[dict[str, str], list[str]]:
    """The text of each file that is shown, and a line for each that is not shown whole."""
    shown, too_long = {}, []
    for diff in diffs:
        if len(diff.text) <= 2 * room and len(text := numbered(diff)) <= room:
            shown[diff.path] = text
            room -= len(text) + 2
        else:
            too_long.append(diff)
    if too_long and room >= MIN_PART:
        start = numbered(too_long[0])[:room].rpartition("\n")[0]
        shown[too_long[0].path] = f"{start}\n[cut here]"
    in_order = {diff.path: shown[diff.path] for diff in diffs if diff.path in shown}
    return in_order, [f"{diff.path}: {generated.size_of(diff)}" for diff in too_long]


def _widened(shown: dict[str, str], wide: list[FileDiff], room: int) -> dict[str, str]:
    shown = dict(shown)
    for diff in sorted(wide, key=_rank):
        if diff.path in shown and not is_documentation(diff.path):
            text = numbered(diff)
            if (extra := len(text) - len(shown[diff.path])) <= room:
                shown[diff.path] = text
                room -= extra
    return shown
