"""File locks. The kernel frees one when its holder dies, so a free lock means that nobody is at work."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import get_ident

_holders: dict[int, int] = {}


@contextmanager
def lock(path: Path, *, wait: bool = True, inherited: bool = False) -> Iterator[bool]:
    """Hold the lock and yield True, or yield False if it is taken and `wait` is off.

    An `inherited` lock stays taken for as long as any child that was given it lives.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        os.set_inheritable(file.fileno(), inherited)
        if not _take(file.fileno(), fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB)):
            yield False
            return
        _holders[file.fileno()] = get_ident()
        try:
            yield True
        finally:
            del _holders[file.fileno()]
            if not inherited:
                fcntl.flock(file, fcntl.LOCK_UN)  # closing is not enough, if a child still has the descriptor


def held_here() -> list[int]:
    """This thread's locks. A child that is given them keeps them taken if harness dies before it does."""
    return [descriptor for descriptor, thread in list(_holders.items()) if thread == get_ident()]


def is_held(path: Path) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return not _take(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    finally:
        os.close(descriptor)


def _take(descriptor: int, operation: int) -> bool:
    try:
        fcntl.flock(descriptor, operation)
    except BlockingIOError:
        return False
    return True
