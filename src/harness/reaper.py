"""End the processes that carry one harness process's mark in their environment, and their descendants."""

import sys
import time
from contextlib import suppress

import psutil

GRACE_SECONDS = 2


def marked(mark: str, value: str | None = None) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            carried = process.environ().get(mark)
            if carried is not None and value in (None, carried):
                found.update([process, *process.children(recursive=True)])
    return found


def end_marked(mark: str, value: str | None = None) -> None:
    found = marked(mark, value)
    # Oldest first: a shell whose child went before it would run its next command.
    for process in sorted(found, key=lambda process: process.pid):
        with suppress(psutil.Error):
            process.terminate()
    # Not psutil.wait_procs, which would collect exit statuses that other threads are waiting for.
    deadline = time.monotonic() + GRACE_SECONDS
    while (found := set(filter(_alive, found))) and time.monotonic() < deadline:
        time.sleep(0.01)
    for process in found:
        with suppress(psutil.Error):
            process.kill()


def _alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


if __name__ == "__main__":
    end_marked(sys.argv[1])
    end_marked(sys.argv[1])  # whatever the first pass's victims started as they died
