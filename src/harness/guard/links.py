"""The new names that a script gives to things on disk, with `ln` and `mv`."""

from __future__ import annotations

from harness.guard.checkout import inside
from harness.guard.shell.state import State

LINK, MOVED = "link", "moved"


def note(state: State, kind: str, name: str, original: str) -> None:
    state.remember((kind, name), followed(original, state))


def followed(path: str, state: State) -> str:
    """Where the thing that would be at a path is now."""
    for (kind, name, *_), original in reversed(state.world.items()):
        if kind in (LINK, MOVED) and original and inside(path, name):
            return f"{original}{path[len(name) :]}"
    return path


def is_link(path: str, state: State) -> bool:
    return bool(state.world.get((LINK, path)))


def moved_into(folder: str, state: State) -> list[str]:
    """Where the things that the script moves into a folder are now."""
    return [str(original) for key, original in state.world.items() if key[0] == MOVED and inside(key[1], folder)]
