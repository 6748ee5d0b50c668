"""The browsers of one run, and the private folder that holds their profiles and sockets."""

from __future__ import annotations

import os
import shutil
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from harness.gates.browser import programs
from harness.gates.browser.driver import MARK, Browser
from harness.system.locks import is_held, lock
from harness.system.reaper import end_marked, marked
from harness.workspaces.provision import SetupFailed


@contextmanager
def browsers(devices: set[str]) -> Iterator[dict[str, Browser]]:
    """A browser for each device, not yet started. None outlives the block, and nor do its files."""
    driver, chromium = programs.driver(), programs.chromium()
    # Sockets live here, and their paths cannot be longer than about a hundred bytes.
    parent = Path(tempfile.gettempdir() if len(tempfile.gettempdir()) <= 24 else "/tmp")
    _sweep(parent)
    home = Path(tempfile.mkdtemp(prefix="harness-qa-", dir=parent))
    made = {device: Browser(device, home / device[0], driver, chromium) for device in sorted(devices)}
    with lock(home / "lock"):
        try:
            _check_sockets(home)
            yield made
        finally:
            # A profile that is about to be deleted needs no orderly end.
            for each in marked(MARK, str(home)):
                with suppress(psutil.Error):
                    each.kill()
            end_marked(MARK, str(home))
            shutil.rmtree(home, ignore_errors=True)


def _check_sockets(home: Path) -> None:
    """Raise SetupFailed where Unix sockets are forbidden, since the driver would exit without saying why."""
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.bind(str(home / "probe"))
    except PermissionError:
        raise SetupFailed(
            "The browser needs Unix sockets, and a sandbox forbids them here.\n"
            "A person can use `harness run` or `harness qa` from a terminal, or set "
            "sandbox.network.allowAllUnixSockets in Claude Code's settings."
        ) from None


def _sweep(parent: Path) -> None:
    """Remove what killed runs left: their profiles hold cookies."""
    for home in parent.glob("harness-qa-*"):
        with suppress(OSError):
            facts = (home / "lock").lstat()
            if facts.st_uid == os.getuid() and time.time() - facts.st_mtime > 60 and not is_held(home / "lock"):
                shutil.rmtree(home)
