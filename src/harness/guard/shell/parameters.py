"""The value of `$name` and of the common forms of `${name...}`."""

from __future__ import annotations

from collections.abc import Callable
from fnmatch import fnmatchcase

from harness.guard.shell.grammar import Node
from harness.guard.shell.state import UNKNOWN, State, known
from harness.guard.shell.syntax import Script

_LONGEST_TRIMMED = 1_000


def expand(script: Script, node: Node, state: State, string: Callable[[list[Node]], str]) -> tuple[str, ...]:
    parts = [child for child in node.children if child.type not in ("$", "${", "}")]
    if not parts or not parts[0].is_named:
        return (UNKNOWN,)
    name, _, index = script.text(parts[0]).removesuffix("]").partition("[")
    value = lookup(state, name, index)
    if len(parts) == 1:
        return (UNKNOWN,) if value is None else value
    operator, operand, text = parts[1].type, string(parts[2:]), " ".join(value or ())
    if operator in (":-", "-", ":=", "="):
        if "=" in operator and not text:
            state.set(name, operand)
        return value if value and text else (operand,)
    if operator in (":+", "+"):
        return (operand if text else "",)
    if value is None or not known(text, operand):
        return (UNKNOWN,)
    if operator in ("#", "##", "%", "%%"):
        return tuple(_trim(item, operator, operand) for item in value)
    return value if operator in (":?", "?") else (UNKNOWN,)


def lookup(state: State, name: str, index: str = "") -> tuple[str, ...] | None:
    if name in ("@", "*"):
        return state.get("@")
    if name.isdecimal() and name != "0":
        name, index = "@", str(int(name[:4]) - 1)
    value = state.get(name)
    if value is None or index in ("@", "*"):
        return value
    if index and not index.isdecimal():
        return (UNKNOWN,)
    return value[int(index[:4] or 0) :][:1] or ("",)


def _trim(text: str, operator: str, pattern: str) -> str:
    if len(text) > _LONGEST_TRIMMED:
        return UNKNOWN
    cuts = range(len(text) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        removed, kept = (text[:cut], text[cut:]) if "#" in operator else (text[cut:], text[:cut])
        if fnmatchcase(removed, pattern):
            return kept
    return text
