"""The probe for Python. It runs in the project's interpreter, which may be as old as 3.8."""

from __future__ import annotations

import sys
from os import O_APPEND, O_RDONLY, O_WRONLY, close, environ, read, write
from os import open as open_file  # taken now, because a test may replace it
from typing import Any

_folder = "FOLDER"
_file = open_file(_folder + "/breaks", O_RDONLY)
_breaks = read(_file, 100_000).decode()
close(_file)
_seen: set[object] = set()


def enter(number: int) -> bool:
    """Whether the function is to return at once."""
    if not _breaks:
        _note(number, "call")
    elif f" {number}:throw " in _breaks:
        raise RuntimeError("harness broke this function")
    return f" {number}:empty " in _breaks


def leave(number: int, value: Any) -> Any:
    if f" {number}:alter " in _breaks or (not _breaks and _is_first(number, str(type(value)))):
        try:
            other = _other(value, 0)
        except Exception:  # whatever the project's own types raise
            _note(number, "opaque")
            return value
        _note(number, "value")
        return other if _breaks else value
    return value


def _is_first(number: int, event: str) -> bool:
    key = (number, event, environ.get("PYTEST_CURRENT_TEST"))
    is_first = key not in _seen
    _seen.add(key)
    return is_first


def _note(number: int, event: str) -> None:
    if _is_first(number, event):
        test = environ.get("PYTEST_CURRENT_TEST", "").partition("::")[2].rpartition(" ")[0]
        file = open_file(_folder + "/trace", O_WRONLY | O_APPEND)
        write(file, f"{number} {event} {test}\n".encode(errors="replace"))
        close(file)


def _other(value: Any, depth: int) -> Any:
    """A value of the same type in which every part differs. Raises TypeError if there is none to be had."""
    kind = type(value)
    name = f"{kind.__module__}.{kind.__name__}"
    if depth > 8:
        raise TypeError(name)
    if value is None or kind is str:
        return "altered"
    if kind is bytes:
        return b"altered"
    if kind is bool:
        return not value
    if kind in (int, float) or name in ("decimal.Decimal", "fractions.Fraction"):
        if value * 3 + 1 == value or value != value:
            return kind(1)
        return value * 3 + 1
    if name in ("datetime.date", "datetime.datetime", "datetime.timedelta"):
        return value + sys.modules["datetime"].timedelta(days=36, seconds=3661)
    if kind is dict:
        return {key: _other(item, depth + 1) for key, item in value.items()} or {"altered": "altered"}
    if kind in (list, set, frozenset):
        items = [_other(item, depth + 1) for item in value]
        return kind(items + (items[:1] or ["altered"]))
    if kind is tuple or (isinstance(value, tuple) and hasattr(kind, "_fields")):
        return tuple.__new__(kind, [_other(item, depth + 1) for item in value] or ["altered"])
    if getattr(kind, "__dataclass_fields__", None):
        copied = object.__new__(kind)
        for field in kind.__dataclass_fields__:
            object.__setattr__(copied, field, _other(getattr(value, field), depth + 1))
        return copied
    raise TypeError(name)
