"""Find the pinned driver and a Chromium, or say how to install them."""

from __future__ import annotations

import os
import platform
import shutil
import sys
from pathlib import Path

from harness.system import process
from harness.system.text import one_line
from harness.workspaces.provision import SetupFailed

VERSION = "0.41.2"
INSTALL_DRIVER = f"npm install -g --ignore-scripts agent-browser@{VERSION}"
# The command comes last, so that it can be pasted where this is shown on one line.
_HOW = f"Before Node 24, npm gives a harmless EBADENGINE warning.\nInstall it with: {INSTALL_DRIVER}"
INSTALL_CHROMIUM = (
    "brew install --cask google-chrome"
    if sys.platform == "darwin"
    else "`sudo apt-get install -y chromium` or `agent-browser install --with-deps`"
)
_BROWSERS = (
    *("chromium", "google-chrome", "google-chrome-stable", "chromium-browser"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)


def missing() -> list[str]:
    """Each of the two that is not there, with how to install it."""
    problems = []
    for find in (driver, chromium):
        try:
            find()
        except SetupFailed as error:
            problems.append(str(error))
    return problems


def driver() -> str:
    name = os.environ.get("HARNESS_AGENT_BROWSER") or "agent-browser"
    if not (found := shutil.which(name)):
        raise SetupFailed(f"The browser driver {name} was not found.\n{_HOW}")
    launcher = Path(found).resolve()
    # npm's launcher costs a start of Node for every command. Its first run makes the real program executable.
    machine = "arm64" if platform.machine() in ("arm64", "aarch64") else "x64"
    system = "linux-musl" if sys.platform == "linux" and platform.libc_ver()[0] != "glibc" else sys.platform
    native = launcher.with_name(f"agent-browser-{system}-{machine}")

    def fastest() -> str:
        return str(native if os.access(native, os.X_OK) else launcher)

    answer = process.run([fastest(), "--version"], cwd=Path("/"), env=os.environ, timeout=60).output
    if VERSION not in answer.split():
        raise SetupFailed(f"harness needs agent-browser {VERSION}, and {found} says '{one_line(answer)}'.\n{_HOW}")
    return fastest()


def chromium() -> str:
    if chosen := os.environ.get("AGENT_BROWSER_EXECUTABLE_PATH"):
        if found := shutil.which(chosen):
            return os.path.abspath(found)
        raise SetupFailed(
            f"AGENT_BROWSER_EXECUTABLE_PATH names {chosen}, which is not a program.\n"
            f"Correct it, or install Chromium with: {INSTALL_CHROMIUM}"
        )
    downloads = Path.home() / ".agent-browser/browsers"
    downloaded = [*downloads.glob("*/**/chrome"), *downloads.glob("*/**/MacOS/Google Chrome for Testing")]
    for name in (*_BROWSERS, *map(str, sorted(downloaded, reverse=True))):
        if found := shutil.which(name):
            return found
    raise SetupFailed(f"No Chromium or Chrome was found.\nInstall one with: {INSTALL_CHROMIUM}")
