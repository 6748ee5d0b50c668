"""Tell a test that was renamed, split or turned into a table from one that was dropped."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection

from harness.gates.tests.changes.sides import Sides
from harness.gates.tests.names import written
from harness.gates.tests.results import Run, Test

MAX_TESTS = 500
_CALL = re.compile(r"\w+(?=!?\()")
_VALUE = re.compile(r'"[^"\n%]*"|-?\b\d[\d.]*')
_COMMENT = re.compile(r"^\s*(#(?!\[)|//).*", re.M)
# What any test calls, whatever it is about.
_OF_THE_RUNNER = re.compile(
    r"(?i:assert|expect|test).*|to[A-Z].*|it|describe|async|func|function|if|for|(deep|strict|not)?(Strict)?[eE]quals?"
    r"|ok|is|throws|raises|approx|parametrize|each|Run|(Error|Fatal|Log)f?|len|range|vec|unwrap|to_string"
)


def lives_on(name: str, old: str, heirs: str, same_code: bool) -> bool:
    """Whether the text of the `heirs` tests what the `old` test did.

    Where the code changed too, more is asked: a test must not make way for an easier one along with a fault.
    """
    old, heirs = (_COMMENT.sub("", text).replace("'", '"') for text in (old.replace(name, "", 1), heirs))
    calls = {call for call in _CALL.findall(old) if not _OF_THE_RUNNER.fullmatch(call)}
    values = set(_VALUE.findall(old)) - {'""'}
    kept_calls, kept_values = calls & set(re.findall(r"\w+", heirs)), values & set(_VALUE.findall(heirs))
    if same_code and kept_calls:
        return True
    return bool(calls or values) and 3 * (len(kept_calls) + len(kept_values)) >= 2 * (len(calls) + len(values))


def among(sides: Sides, gone: Collection[Test], base: Run, head: Run) -> set[Test]:
    """The tests that left an edited file and whose checks reappear in tests that the work added or edited."""
    work = sides.work
    gone = [test for test in gone if test[0] in work.changed]
    if not 0 < len(gone) <= MAX_TESTS:
        return set()
    candidates = [test for test in head.passed if test[0] in work.changed]
    # Rows with made-up names arrive on every run, and must not stand in for one that was dropped.
    fewer_rows = _rows(base, work.changed) - _rows(head, work.changed)
    arrived = {test for test in candidates if test not in base.tests and (test[0], written(test)) not in fewer_rows}
    edited = [test for test in candidates if sides.source_of(work.head, test) != sides.source_of(work.base, test)]
    # A test that lost a row is no heir to that row.
    shrunk = {(test[0], written(test)) for test in gone}
    heirs = arrived | {test for test in edited if (test[0], written(test)) not in shrunk}
    parts = {sides.source_of(work.head, test) for test in heirs}
    parts |= {added_lines(work.diff(file)) for file in {file for file, _ in arrived}}  # with their tables
    text = "\n".join(parts)
    same_code = set(work.changed) <= {change.path for change in sides.changes if change.side == "whole"}
    return {test for test in gone if lives_on(written(test), sides.source_of(work.base, test), text, same_code)}


def _rows(run: Run, files: Collection[str]) -> Counter[tuple[str, str]]:
    """How many cases pass for each test as it is written."""
    return Counter((test[0], written(test)) for test in run.passed if test[0] in files)


def added_lines(diff: str) -> str:
    return "\n".join(line[1:] for line in diff.splitlines() if line.startswith("+") and not line.startswith("+++"))
