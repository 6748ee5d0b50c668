"""What to say about an error that no command expected."""

import json
import sqlite3
import tempfile
import traceback

from harness.system.errors import DAMAGED, FULL_DISK
from harness.system.text import plain

_FULL = ("No space left", "disk is full", "disk I/O error")


def _is_garbled(error: Exception) -> bool:
    if isinstance(error, sqlite3.OperationalError):
        return str(error).startswith(("malformed JSON", "Could not decode"))
    modules = [frame.f_globals["__name__"] for frame, _ in traceback.walk_tb(error.__traceback__)]
    return isinstance(error, json.JSONDecodeError) and "harness.system.store" in modules


def explain(error: Exception) -> str:
    if any(text in str(error) for text in _FULL):
        return f"Error: {FULL_DISK}"
    if isinstance(error, ImportError):
        return f"Error: harness is not working ({error}). Run: harness doctor"
    if type(error) is sqlite3.DatabaseError:
        return f"Error: {DAMAGED.format(error)}"
    if _is_garbled(error):
        return f"Error: {DAMAGED.format('a record cannot be read')}"
    if isinstance(error, OSError | sqlite3.OperationalError):
        return f"Error: {error}"
    with tempfile.NamedTemporaryFile("w", prefix="harness-crash-", suffix=".log", delete=False) as log:
        log.write(plain("".join(traceback.format_exception(error))))
    return f"Error: harness hit a bug ({type(error).__name__}: {error}).\nPlease report it with {log.name}"
