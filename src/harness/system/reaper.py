"""End the processes that carry a harness process's or a workspace's mark, and their descendants."""

import sys
import time
from contextlib import suppress
from pathlib import Path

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
    _end(marked(mark, value))


def end_started_in(folder: Path, name: str, *, by_agent: bool) -> None:
    """End what still runs for a workspace, such as a dev server. A person's own shell or editor there is left alone."""
    found = marked("HARNESS_WORKSPACE", name)
    if by_agent:
        # A call that begins elsewhere and changes into the workspace does not get its variables.
        found.update(process for process in marked("CLAUDECODE") if _works_in(process, folder))
    me = psutil.Process()
    _end(found - {me, *me.parents(), *me.children(recursive=True)})


def _works_in(process: psutil.Process, folder: Path) -> bool:
    try:
        return Path(process.cwd()).is_relative_to(folder)
    except psutil.Error:
        return False


def _end(found: set[psutil.Process]) -> None:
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
