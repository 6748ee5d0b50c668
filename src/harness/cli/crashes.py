"""What to say about an error that no command expected."""

import sqlite3
import tempfile
import traceback

from harness.errors import FULL_DISK

_FULL = ("No space left", "disk is full", "disk I/O error")


def explain(error: Exception) -> str:
    if any(text in str(error) for text in _FULL):
        return f"Error: {FULL_DISK}"
    if isinstance(error, ImportError):
        return f"Error: harness is not working ({error}). Run: harness doctor"
    if type(error) is sqlite3.DatabaseError:
        return f"Error: The run state is damaged ({error}). No commit is lost.\nRebuild it: harness doctor --recover"
    if isinstance(error, OSError | sqlite3.OperationalError):
        return f"Error: {error}"
    with tempfile.NamedTemporaryFile("w", prefix="harness-crash-", suffix=".log", delete=False) as log:
        traceback.print_exception(error, file=log)
    return f"Error: harness hit a bug ({type(error).__name__}: {error}).\nPlease report it with {log.name}"
