"""Put what is wrong with a document into words, with the fix."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from harness.system.errors import BadInput
from harness.system.text import one_line

if TYPE_CHECKING:
    from jsonschema import ValidationError

Place = tuple[str | int, ...]

_WORDS = {"object": "a mapping of keys to values", "array": "a list", "string": "text", "integer": "a whole number"}
_SLIPS = {
    "\xa0": "a no-break space. Type an ordinary space in its place",
    "^```": "a markdown fence. Remove it, and the one that closes it",
    "^(<{7}|={7}|>{7})": "a merge conflict marker. Resolve the conflict",
    "[\u2018\u201c]": "curly quotes. Use straight ones",
}


def suggestion(word: str, known: list[str]) -> str:
    """The fix for a name that does not exist."""
    if close := difflib.get_close_matches(word, known, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Use one of: {one_line(', '.join(known), 300)}." if known else "Remove it."


def slip(source: bytes, line: int) -> str:
    """What copying and pasting left on a line, which its reader may not see."""
    text = b"".join(source.splitlines()[line - 1 : line]).decode(errors="replace")
    return next((f" Line {line} has {cause}." for pattern, cause in _SLIPS.items() if re.search(pattern, text)), "")


def unknown_keys(error: ValidationError) -> Iterator[tuple[Place, str]]:
    rules: Any = error.schema
    value: Any = error.instance
    known = list(rules.get("properties", {}))
    for key in value:
        if key in known:
            continue
        if not value[key] and " " in str(key):
            yield (*error.absolute_path, key), "Unknown key. Inside { }, quote any text that has a comma."
        else:
            yield (*error.absolute_path, key), f"Unknown key. {suggestion(key, known)}"


def explain(error: ValidationError) -> tuple[Place, str]:
    place: Place = tuple(error.absolute_path)
    rules: Any = error.schema
    expected: Any = error.validator_value
    value: Any = error.instance
    shown = one_line(str(value), 60)
    if error.validator == "additionalProperties":
        return next(unknown_keys(error))
    if error.validator == "required":
        missing = [f"'{key}'" for key in expected if key not in value]
        return place, f"Add the missing {'keys' if len(missing) > 1 else 'key'} {', '.join(missing)}."
    if error.validator == "enum":
        return place, f"'{shown}' is not allowed. {suggestion(shown, [str(choice) for choice in expected])}"
    if error.validator == "type":
        kinds = [expected] if isinstance(expected, str) else expected
        hint = " Put quotes around text that holds ': '." if "string" in kinds and isinstance(value, dict) else ""
        return place, f"Write {' or '.join(_WORDS.get(kind, f'a {kind}') for kind in kinds)} here, not '{shown}'.{hint}"
    if error.validator in ("maxLength", "maxItems"):
        return place, f"This is too long ({len(value)}). The limit is {expected}."
    if "fix" in rules:
        return place, f"'{shown}' is not allowed. {rules['fix']}"
    return place, f"{one_line(error.message)}. Correct the value."


def check_utf8(source: bytes, name: str) -> None:
    try:
        source.decode()
    except UnicodeDecodeError:
        raise BadInput(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
