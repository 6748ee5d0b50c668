"""CMakeLists.txt builds the code and declares the tests, so each command is taken from its own version."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

_COMMAND = re.compile(r'^([ \t]*\w+[ \t]*\((?:[^()"]|"(?:\\.|[^"\\])*"|\([^()]*\))*\)[ \t]*\n?)', re.M)
_STRUCTURE = re.compile(r"\s*((end)?(if|foreach|while|function|macro)|else(if)?|project|add_library)\s*\(", re.I)
_TEST = re.compile(r"(?<![A-Za-z])(?i:c?tests?|testing)(?![a-z])|Tests?(?![a-z])")


def blend(code: str, tests: str) -> str:
    """`code`, with the commands that concern tests as they are in `tests`."""
    ours, theirs = (list(filter(None, _COMMAND.split(text))) for text in (code, tests))
    blended = []
    for kind, start, end, first, last in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        blended += [part for part in ours[start:end] if kind == "equal" or not _is_for_tests(part)]
        if kind != "equal":
            blended += [part.rstrip("\n") + "\n" for part in theirs[first:last] if _is_for_tests(part)]
    return "".join(blended)


def _is_for_tests(part: str) -> bool:
    return bool(_COMMAND.match(part) and _TEST.search(part) and not _STRUCTURE.match(part))
