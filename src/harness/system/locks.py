"""File locks. The kernel frees one when its holder dies, so a free lock means that nobody is at work."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import get_ident
from typing import TextIO

_holders: dict[int, int] = {}


@contextmanager
def lock(path: Path, *, wait: bool = True, inherited: bool = False) -> Iterator[bool]:
    """Hold the lock and yield True, or yield False if it is taken and `wait` is off.

    An `inherited` lock stays taken for as long as any child that was given it lives.
    """
    file = _acquire(path, wait)
    if file is None:
        yield False
        return
    with file:
        os.set_inheritable(file.fileno(), inherited)
        _holders[file.fileno()] = get_ident()
        try:
            yield True
        finally:
            del _holders[file.fileno()]
            if not inherited:
                fcntl.flock(file, fcntl.LOCK_UN)  # closing is not enough, if a child still has the descriptor


def _acquire(path: Path, wait: bool) -> TextIO | None:
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with ExitStack() as opened:
            file = opened.enter_context(path.open("a"))
            if wait:
                fcntl.flock(file, fcntl.LOCK_EX)
            elif not _take_unless_held(file.fileno()):
                return None
            # If the file was discarded meanwhile, the next caller would lock a new one.
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    opened.pop_all()
                    return file


def discard(path: Path) -> None:
    """Remove a lock's file, unless it is held. Only one process at a time may discard a given file."""
    with suppress(FileNotFoundError, IsADirectoryError), path.open() as file:
        if _take(file.fileno(), fcntl.LOCK_SH):
            path.unlink()


def held_here() -> list[int]:
    """This thread's locks. A child that is given them keeps them taken if harness dies before it does."""
    return [descriptor for descriptor, thread in list(_holders.items()) if thread == get_ident()]


def is_held(path: Path) -> bool:
    """Whether somebody is at work. Asking never turns away one who wants the lock."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return _has_holder(descriptor)
    finally:
        os.close(descriptor)


def _has_holder(descriptor: int) -> bool:
    """flock has no way to ask, so this shares the lock for a moment. A holder never shares it."""
    if not _take(descriptor, fcntl.LOCK_SH):
        return True
    fcntl.flock(descriptor, fcntl.LOCK_UN)
    return False


def _take_unless_held(descriptor: int) -> bool:
    while not _take(descriptor, fcntl.LOCK_EX):
        if _has_holder(descriptor):
            return False
        time.sleep(0.001)  # somebody was only asking
    return True


def _take(descriptor: int, operation: int) -> bool:
    try:
        fcntl.flock(descriptor, operation | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
