"""Delete folders without waiting for it. Installed dependencies can take minutes to delete, and no time to move."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from harness.system import process
from harness.system.locks import is_held, lock
from harness.system.places import python_command, scratch_root
from harness.workspaces.checkouts.leftovers import remove


def throw_away(path: Path) -> None:
    """Its place is free at once. The space follows with `empty`."""
    try:
        _folder().mkdir(exist_ok=True)
        path.rename(_folder() / os.urandom(8).hex())
    except OSError:  # the disk is full, or the folder is on another
        remove(path)


def empty() -> None:
    """Start a process that deletes what was thrown away. What it does not finish is left for the next."""
    if _contents() and not is_held(_lock_file()):
        process.detach(python_command("harness.workspaces.checkouts.trash"), cwd=Path("/"), log=Path(os.devnull))


def _delete_contents() -> None:
    tried: set[Path] = set()
    with lock(_lock_file(), wait=False) as free:
        while free and (waiting := _contents() - tried):
            tried |= waiting
            for path in waiting:
                with suppress(OSError):  # a container left files that belong to root, say
                    remove(path)


def _contents() -> set[Path]:
    return set(_folder().glob("*"))


def _folder() -> Path:
    return scratch_root() / "trash"


def _lock_file() -> Path:
    return scratch_root() / "trash.lock"


if __name__ == "__main__":
    os.nice(10)
    _delete_contents()
