"""Wait for whoever is doing the same work, in a way that stopping harness interrupts."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event

from harness.system import process
from harness.system.locks import lock


@contextmanager
def turn(paths: Collection[Path], stopping: Event | None = None) -> Iterator[None]:
    """Hold all these locks. None is held during the wait, so two callers never wait for each other."""
    while True:
        with ExitStack() as held:
            if all(held.enter_context(lock(path, wait=False)) for path in sorted(set(paths))):
                yield
                return
        if stopping and stopping.is_set():
            raise process.Cancelled
        process.pause(0.05)
