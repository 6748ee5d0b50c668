"""Start the work's own server, and prove that nothing else answers on its port."""

from __future__ import annotations

import http.client
import os
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from harness.system import process
from harness.system.reaper import listeners, marked
from harness.system.text import tail
from harness.workspaces.provision import SetupFailed, Site

_MARK = "HARNESS_SERVER"
_LOOPBACK = ("127.0.0.1", "::1")
_WARMING_UP = (502, 503, 504)


class DidNotStart(SetupFailed):
    """The server ended or stayed silent, which the code that it serves can cause."""


class Server:
    def __init__(self, site: Site, command: str, log: Path) -> None:
        self.site, self.command, self.log_file = site, command, log
        self.port = int(site.variables["PORT"])
        self.url = f"http://localhost:{self.port}"
        self.mark = os.urandom(8).hex()

    def log(self) -> str:
        return tail(self.site.anywhere(self.log_file.read_text(errors="replace"))) or "(it printed nothing)"

    def wait(self, child: process.Child, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while True:
            # A command that exits 0 may have left its server running.
            ended = child.poll() is not None and not (child.returncode == 0 and self._processes())
            if self.is_listening() and self._answers(deadline):
                return
            process.stop_if_cancelled()
            if ended:
                raise DidNotStart(f"The server `{self.command}` exited {child.returncode}.\n{self.log()}")
            if time.monotonic() > deadline:
                raise DidNotStart(
                    f"The server `{self.command}` did not answer on $PORT within {seconds:g} seconds.\n{self.log()}\n"
                    "Make it listen on $PORT, or raise the gate's `start_timeout`."
                )
            time.sleep(0.05)

    def is_listening(self) -> bool:
        """Raises if the listener is some other program: its pages would say nothing about this work."""
        if not any(_accepts(host, self.port) for host in _LOOPBACK):
            return False
        found = listeners(self.port)
        if found and found <= self._processes():
            return True
        if not any(_accepts(host, self.port) for host in _LOOPBACK):
            return False  # it ended while we looked
        raise SetupFailed(
            f"Port {self.port} is answered by a program that `{self.command}` did not start, so QA refused it.\n"
            f"{self.log()}\nStop that program. For a server in a container, use `deploy` instead of `serve`."
        )

    def _processes(self) -> set[int]:
        return {each.pid for each in marked(_MARK, self.mark, process.sessions_given(_MARK, self.mark))}

    def _answers(self, deadline: float) -> bool:
        # A development server compiles its first page now, so that no step's time is spent on that.
        connection = http.client.HTTPConnection("localhost", self.port, timeout=max(deadline - time.monotonic(), 1))
        with closing(connection), suppress(OSError, http.client.HTTPException):
            connection.request("GET", "/", headers={"Accept": "text/html"})
            return connection.getresponse().status not in _WARMING_UP
        return False


@contextmanager
def serving(site: Site, command: str, seconds: float, logs: Path | None) -> Iterator[Server]:
    _check_may_listen()
    with tempfile.NamedTemporaryFile(prefix="harness-server-", suffix=".log", dir=logs) as log:
        server = Server(site, command, Path(log.name))
        env = {"BROWSER": "none", "PYTHONUNBUFFERED": "1"} | site.env | {_MARK: server.mark}
        with process.background(command, cwd=site.path, env=env, log=server.log_file) as child:
            server.wait(child, seconds)
            yield server


def _accepts(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=5):
        return True
    return False


def _check_may_listen() -> None:
    """Otherwise the server would fail, and the work would be blamed."""
    try:
        with socket.socket() as probe:
            probe.bind((_LOOPBACK[0], 0))
    except PermissionError:
        raise SetupFailed(
            "The server has to listen on a port, and a sandbox forbids that here.\n"
            "A person can use `harness run` or `harness qa` from a terminal, or set "
            "sandbox.network.allowLocalBinding in Claude Code's settings."
        ) from None
