"""Find a report in an answer that may have prose around it."""

from __future__ import annotations

import re

_FENCE = re.compile(r"^```[\w-]*[ \t\r]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
_VERDICT = re.compile(r"verdict\W*:|request_changes", re.IGNORECASE)


def report_in(answer: str) -> str:
    """The one markdown fence that holds the report, or else the whole answer."""
    fences = _FENCE.findall(answer)
    # With a verdict outside it too, a fence may only be quoting something, such as the work's own text.
    if _VERDICT.search(_FENCE.sub("", answer)):
        return answer
    reports = [fence for fence in fences if _VERDICT.search(fence)] or fences
    return str(reports[0]) if len(reports) == 1 else answer
