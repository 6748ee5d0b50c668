"""A gate that names its JUnit files: let `a && b` go on to `b` when the failures of `a` are on record."""

from __future__ import annotations

import json
import os
from pathlib import Path

from .record import FOLDER, has_failures, plan

_SEEN = FOLDER / "red-reports.json"


def main(question: str, *patterns: str) -> int:
    """`excuse` follows a part that failed. `kept` ends the command: a later part may have overwritten a red report."""
    seen = json.loads(_SEEN.read_bytes()) if _SEEN.exists() else {}
    if question == "kept" and not seen:
        return 0
    red = _red_reports(patterns)
    if not seen.items() <= red.items():
        print("A JUnit file that held failures was overwritten. Give each part of the command a file of its own.")
        return 1
    _SEEN.write_text(json.dumps(red))
    return int(question == "excuse" and red == seen)


def _red_reports(patterns: tuple[str, ...]) -> dict[str, int]:
    root, found = Path(plan()["root"]), {}
    if any(pattern.startswith("!") for pattern in patterns):
        return {}
    globs = [_as_glob(pattern) for pattern in patterns]
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in (".git", ".venv", "node_modules")]
        for file in (Path(parent, name) for name in names):
            place = Path("/", file.relative_to(root))
            if any(place.match(glob) for glob in globs) and has_failures(file):
                found[str(file)] = file.stat().st_mtime_ns
    return found


def _as_glob(pattern: str) -> str:
    """As in .gitignore, a pattern with a folder in it starts at the top. To match too little is safe here."""
    if pattern.startswith("**/"):
        return pattern[3:]
    return f"/{pattern.lstrip('/')}" if "/" in pattern else pattern
