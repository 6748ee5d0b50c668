"""Find or fetch the pinned driver, and find a Chromium or say how to install one."""

from __future__ import annotations

import os
import platform
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from harness.system import process
from harness.system.locks import lock
from harness.system.places import cache_folder
from harness.system.text import one_line
from harness.workspaces.provision import SetupFailed

VERSION = "0.41.2"
INSTALL_DRIVER = f"npm install -g --ignore-scripts agent-browser@{VERSION}"
# The command comes last, so that it can be pasted where this is shown on one line.
_HOW = f"Before Node 24, npm gives a harmless EBADENGINE warning.\nInstall it with: {INSTALL_DRIVER}"
FETCH_SECONDS = 180
INSTALL_CHROMIUM = (
    "brew install --cask google-chrome"
    if sys.platform == "darwin"
    else f"`sudo apt-get install -y chromium` or `npx agent-browser@{VERSION} install --with-deps`"
)
_LAUNCHER = "node_modules/.bin/agent-browser"
_NOT_FETCHED = "harness could not fetch the browser driver"
_BROWSERS = (
    *("chromium", "google-chrome", "google-chrome-stable", "chromium-browser"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)


def missing(*, fetch: bool = True) -> list[str]:
    """Each of the two that is not there, with how to install it. Without `fetch`, npm counts as having the driver."""
    can_wait = not fetch and shutil.which("npm") and not os.environ.get("HARNESS_AGENT_BROWSER")
    problems = []
    for find in (chromium,) if can_wait else (driver, chromium):
        try:
            find()
        except SetupFailed as error:
            problems.append(str(error))
    return problems


def driver() -> str:
    """The one that the user named, or else one of the right version: from PATH, or harness's own."""
    if chosen := os.environ.get("HARNESS_AGENT_BROWSER"):
        return _checked(chosen)
    with suppress(SetupFailed):
        return _checked("agent-browser")
    folder = cache_folder() / f"agent-browser-{VERSION}"
    if not (folder / _LAUNCHER).exists():
        try:
            _fetch(folder)
        except OSError as error:
            raise SetupFailed(f"{_NOT_FETCHED}: cannot write {folder.parent} ({error.strerror}).\n{_HOW}") from None
    return _checked(str(folder / _LAUNCHER))


def _fetch(folder: Path) -> None:
    """The folder appears whole or not at all. npm runs outside the project, whose settings have no say."""
    if not shutil.which("npm"):
        raise SetupFailed(f"{_NOT_FETCHED}, because there is no npm. Install Node, which brings it.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with lock(folder.with_name(f"{folder.name}.lock")), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        if (folder / _LAUNCHER).exists():  # another process was first
            return
        draft = Path(scratch, "draft")
        draft.mkdir()
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--engine-strict=false", "--fetch-retries=0"]
        command = ["npm", "install", "--prefix", str(draft), "--loglevel=error", *options, f"agent-browser@{VERSION}"]
        done = process.run(command, cwd=draft, env=os.environ, timeout=FETCH_SECONDS)
        if not done.ok:
            raise SetupFailed(f"{_NOT_FETCHED}: {one_line(done.output, 160) or 'npm did not finish'}\n{_HOW}")
        _checked(str(draft / _LAUNCHER))
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)


def _checked(name: str) -> str:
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
