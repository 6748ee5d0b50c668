"""What was read from a git object, kept as JSON. Loading YAML and JSON Schema costs more than a whole hook may."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import __version__


def remembered(folder: Path, key: str, read: Callable[[], Any]) -> Any:
    """What `read` returns, cached on disk. `key` names the content, so an answer is never out of date."""
    file = folder / f"{key}-{__version__}.json"
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError):
        text = json.dumps(read())
    folder.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return json.loads(text)
