"""What a runner that harness has no adapter for says of its own run, in TAP or in a summary line.

Some exit 0 over a failure, or when a test never finishes. Only the work's figures against the base's mean anything,
since a line that looks like a summary may be a test's own output.
"""

from __future__ import annotations

import re
from collections import Counter

PASSED, FAILED, RAN, UNFINISHED = "passed", "failed", "ran", "unfinished"

_NOUN = r"(?:tests?|test cases?|specs?|checks?|assertions?|examples?|scenarios?)"
_WORDS = {
    PASSED: r"pass(?:ed|es|ing)?|success(?:es|ful)?|succeeded",
    FAILED: r"fail(?:ed|s|ing|ures?)?",
    RAN: rf"{_NOUN}(?: run)?",
}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# A time, a version or the number of one test is no count.
_NUMBER = r"(?<![\w.#:-])(\d{1,9})(?![\w%]|[.:]\d)"
_SHARE = r"(?:/\d+| (?:out )?of \d+)?"  # as in 3/4 passed
_LABELLED = {
    kind: re.compile(rf"(?i)(?:\b(?:{words}) *[:=] *|^# (?:{words}) +){_NUMBER}") for kind, words in _WORDS.items()
}
_COUNTED = {
    kind: re.compile(rf"(?i){_NUMBER}{'' if kind == RAN else _SHARE} +(?:{_NOUN} +)?(?:{words})\b(?! *[:=] *\d)")
    for kind, words in _WORDS.items()
}
# The words that may stand beside a count of failures.
_OF_A_SUMMARY = re.compile(
    rf"(?i){_NOUN}|{_WORDS[PASSED]}|{_WORDS[FAILED]}|ok|errors?|skipped|ignored|pending|suites?|total|run|ran"
    r"|and|but|with|in|out|of|was|were|had|has|found|detected"
)
_TAP_RESULT = re.compile(r"(not )?ok(?: +\d+\b.*| +[-#].*)?")
_TAP_PLAN = re.compile(r"1\.\.(\d{1,9})(?: +#.*)?")
_TAP_EXCUSE = re.compile(r"(?i)# *(skip|todo)")
MAX_SUMMARY = 200  # characters


def counts(output: str) -> dict[str, int]:
    """How many tests the output says ran, passed and failed, and by how many its TAP falls short of its plan."""
    found: Counter[str] = Counter()
    planned = results = 0
    for line in _COLOUR.sub("", output).splitlines():
        if plan := _TAP_PLAN.fullmatch(line):
            planned += int(plan[1])
        elif result := _TAP_RESULT.fullmatch(line.strip()):
            results += not line[0].isspace()  # a subtest has a plan of its own
            if not _TAP_EXCUSE.search(line):
                found[FAILED if result[1] else PASSED] += 1
        elif len(line) <= MAX_SUMMARY:
            for kind in _WORDS:
                found[kind] += sum(map(int, _LABELLED[kind].findall(line) or _counted(kind, line)))
    found[UNFINISHED] = abs(planned - results)
    return dict(+found)


def _counted(kind: str, line: str) -> list[str]:
    return [match[1] for match in _COUNTED[kind].finditer(line) if kind != FAILED or not _is_prose(match)]


def _is_prose(match: re.Match[str]) -> bool:
    """As in the title "locks after 3 failed attempts", or the log line "attempt 2 failed"."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    beside = re.findall(r"([A-Za-z]+) +$", before) + re.findall(r"^ +([A-Za-z]+)", after)
    return before.lstrip().startswith(("✓", "✔", "√")) or not all(map(_OF_A_SUMMARY.fullmatch, beside))


def hidden_failure(base: dict[str, int], head: dict[str, int]) -> str:
    """What shows that a run which exited 0 did not go well, if anything."""
    if head.get(FAILED, 0) > base.get(FAILED, 0):
        return "its output reports a failure"
    if head.get(UNFINISHED) and not base.get(UNFINISHED):
        return "its TAP results do not match their plan"
    return ""


def has_fewer(base: dict[str, int], head: dict[str, int]) -> bool:
    return any(head.get(kind, 0) < base.get(kind, 0) for kind in (PASSED, RAN))


def has_no_summary(base: dict[str, int], head: dict[str, int]) -> bool:
    return has_fewer(base, head) and not head
