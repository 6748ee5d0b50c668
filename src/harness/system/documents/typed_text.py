"""Give back the text that YAML would drop from a value without quotes: `Invoice #42 is sent once`, `! grep TODO`."""

from __future__ import annotations

import re
import shlex

from harness.system.documents.diagnosis import Place

# Keys whose values are sentences, in which "the # of rows" is text too.
_SENTENCES = frozenset(
    (
        *("title", "goal", "description", "criteria", "text", "ask", "asks", "example"),
        *("summary", "detail", "evidence", "missed", "problem", "reason", "found", "skip", "what"),
        *("objective", "why", "acceptance", "non_goals", "confirmed", "inferred", "unknown", "stop", "rollback"),
    )
)
# Keys whose values have to match something, such as a test's name or words on a page. "#42" is text in them.
_LABELS = frozenset(
    (
        *("test", "changes_tests", "items", "name", "label", "placeholder", "option", "value", "answer"),
        *("see", "not_see", "click", "hover", "check", "uncheck", "near"),
    )
)
_COMMENT = re.compile(r"[ \t]#+(?:\s.*)?$")
# As the docs write a comment: set apart from the value.
_CLEAR_COMMENT = re.compile(r"(?:[ \t]{2}|\t)#+(?:\s.*)?$")


def lost_ending(value: str, rest: str, place: Place) -> str:
    """The part of `rest` that belongs to the value. It follows the value on its line, and starts with a '#'."""
    keys = [part for part in place if isinstance(part, str)] or [""]
    is_result = keys[0] == "results"
    is_sentence = keys[-1] in _SENTENCES or keys == ["objections", "write"] or (is_result and " " in value)
    is_label = keys[-1] in _LABELS or is_result
    ending = (_CLEAR_COMMENT if is_sentence and value else _COMMENT).sub("", rest).rstrip()
    if not value:
        # `model: #opus` is a key left empty, and `COLOUR: #fff` is not.
        return ending.lstrip() if is_sentence or is_label or keys[0] == "env" else ""
    if is_sentence or is_label:
        return ending
    if _closes_its_quotes(value):
        return ""
    # A command such as `grep -v ' #' notes.txt` was cut inside its quotes.
    endings = (ending, _CLEAR_COMMENT.sub("", rest).rstrip(), rest.rstrip())
    return next((each for each in endings if _closes_its_quotes(value + each)), "")


def _closes_its_quotes(command: str) -> bool:
    try:
        shlex.split(command)
    except ValueError:
        return False
    return True
