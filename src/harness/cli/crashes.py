"""What to say about an error that no command expected."""

import tempfile
import traceback


def explain(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"Error: {error}"
    with tempfile.NamedTemporaryFile("w", prefix="harness-crash-", suffix=".log", delete=False) as log:
        traceback.print_exception(error, file=log)
    return f"Error: harness hit a bug ({type(error).__name__}: {error}).\nPlease report it with {log.name}"
