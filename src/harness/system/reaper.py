"""End the processes that carry a harness process's or a workspace's mark, and their descendants.

A mark is a variable. It cannot be read in macOS's system programs, nor anywhere once a program has written its title
over its environment. So the session that harness gave a child counts too, and its id is that child's process id.
"""

import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

GRACE_SECONDS = 2


def marked(mark: str, value: str | None = None, sessions: Collection[int] = ()) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for process in _every_process():
        with suppress(psutil.Error, OSError):
            if process not in found and (_is_in(sessions, process) or _carries(process, mark, value)):
                found.update([process, *process.children(recursive=True)])
    return found


def end_marked(mark: str, value: str | None = None, sessions: Collection[int] = ()) -> None:
    _end(marked(mark, value, sessions))


def listeners(port: int) -> set[int | None]:
    """The processes that listen on a port. None stands for another user's."""
    try:
        sockets = [(each.pid, each.status, each.laddr) for each in psutil.net_connections("tcp")]
    except (psutil.AccessDenied, PermissionError):
        # macOS lists all sockets for root only.
        sockets = []
        for owner in _every_process():
            with suppress(psutil.Error, OSError):
                sockets += [(owner.pid, each.status, each.laddr) for each in owner.net_connections("tcp")]
    return {pid for pid, status, address in sockets if status == psutil.CONN_LISTEN and address and address[1] == port}


def end_started_in(folder: Path, name: str, port: int, *, by_agent: bool) -> None:
    """End what still runs for a workspace, such as a dev server. A person's own shell or editor there is left alone."""
    found = marked("HARNESS_WORKSPACE", name)
    if by_agent:
        # A call that begins elsewhere and changes into the workspace does not get its variables.
        found.update(process for process in marked("CLAUDECODE") if _works_in(process, folder))
        found.update(process for process in _serving(port) if _works_in(process, folder))
    me = psutil.Process()
    _end(found - {me, *me.parents(), *me.children(recursive=True)})


def _every_process() -> list[psutil.Process]:
    try:
        return list(psutil.process_iter())
    except (psutil.Error, OSError):  # a sandbox may refuse the list
        return []


def _is_in(sessions: Collection[int], process: psutil.Process) -> bool:
    # To getsid, 0 means the caller. On macOS it is also the kernel's id.
    return bool(sessions) and process.pid > 0 and os.getsid(process.pid) in sessions


def _carries(process: psutil.Process, mark: str, value: str | None) -> bool:
    carried = process.environ().get(mark)
    return carried is not None and value in (None, carried)


def _serving(port: int) -> Iterator[psutil.Process]:
    """What listens on a port, with its descendants."""
    for pid in filter(None, listeners(port)):
        with suppress(psutil.Error):
            server = psutil.Process(pid)
            yield from (server, *server.children(recursive=True))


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
    for _ in range(2):  # again, for whatever the first pass's victims started as they died
        end_marked(sys.argv[1], sessions=[int(pid) for pid in sys.argv[2:]])
