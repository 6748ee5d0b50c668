"""One Chromium behind agent-browser, with a window of its own storage for each scenario."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import process
from harness.config import Json
from harness.gates.browser import programs
from harness.locks import is_held, lock
from harness.provision import SetupFailed
from harness.reaper import end_marked
from harness.text import tail

NAVIGATION_SECONDS = 60
VIEWPORTS = {"desktop": (1280, 800), "mobile": (390, 844)}
# Headless Chromium reports no pointer at all, and the driver's devices leave that alone.
_POINTERS = {
    "desktop": "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    "mobile": "primaryHoverType=1,availableHoverTypes=1,primaryPointerType=2,availablePointerTypes=2,maxTouchPoints=5",
}
_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--disable-smooth-scrolling",
    "--force-color-profile=srgb",
    "--lang=en-US",
    # Lets page.js ask the browser for an element's role and name.
    "--enable-blink-features=ComputedAccessibilityInfo",
    "--force-renderer-accessibility=basic",
    # Each window would start several more processes for a toolbar that nobody sees.
    "--disable-features=Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,"
    "WebUIReloadButton,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,BackForwardCache",
)
_HOME = "AGENT_BROWSER_SOCKET_DIR"


class DriverError(Exception):
    """A command failed. The page may be to blame."""


class Browser:
    def __init__(self, device: str, folder: Path, driver: str, chromium: str) -> None:
        self.device, self.folder, self.driver = device, folder, driver
        self.address = self.first_tab = ""
        folder.mkdir()
        (folder / "config.json").write_text("{}")
        flags = [
            *_FLAGS,
            f"--blink-settings={_POINTERS[device]}",
            *os.environ.get("AGENT_BROWSER_ARGS", "").splitlines(),
        ]
        # The user's own settings could attach the driver to their everyday browser and its cookies.
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("AGENT_BROWSER_")} | {
            _HOME: str(folder),
            "TMPDIR": str(folder),
            "AGENT_BROWSER_CONFIG": str(folder / "config.json"),
            "AGENT_BROWSER_EXECUTABLE_PATH": chromium,
            "AGENT_BROWSER_ARGS": "\n".join(flags),
            "AGENT_BROWSER_DEFAULT_TIMEOUT": str(NAVIGATION_SECONDS * 1000),
            "AGENT_BROWSER_DOWNLOAD_PATH": str(folder),
            "AGENT_BROWSER_NO_VERSION_CHECK": "1",
        }

    def send(self, *commands: Sequence[object]) -> list[Json]:
        """Run commands in order, and return each one's result."""
        # On standard input, so that nothing typed shows in the process list or is read as an option.
        done = process.run(
            [self.driver, "batch", "--bail", "--json", "--omit-command"],
            cwd=self.folder,
            env=self.env,
            timeout=2 * NAVIGATION_SECONDS,
            stdin=json.dumps([[str(word) for word in command] for command in commands]),
            split=True,
        )
        try:
            answer = json.loads(done.output)
        except ValueError:
            raise DriverError("no answer" if done.timed_out else tail(done.errors + done.output)) from None
        rows = answer if isinstance(answer, list) else [answer]
        if failed := next((row for row in rows if not row.get("success")), None):
            raise DriverError(tail(str(failed.get("error"))))
        return [row["result"] or {} for row in rows]

    def start(self) -> None:
        try:
            # The stream is a port through which any local user could watch and steer the browser.
            *_, tabs, found = self.send(["open", "about:blank"], ["stream", "disable"], ["tab"], ["get", "cdp-url"])
        except DriverError as error:
            raise SetupFailed(
                f"The browser did not start.\n{error}\nInstall it with: {programs.INSTALL_CHROMIUM}"
            ) from None
        self.first_tab, self.address = tabs["tabs"][0]["tabId"], found["cdpUrl"]

    def fit(self, *first: Sequence[object]) -> None:
        """Give the window the device's screen."""
        phone = [["set", "device", "Pixel 7"]] if self.device == "mobile" else []
        self.send(*first, *phone, ["set", "viewport", *VIEWPORTS[self.device], 1])

    @contextmanager
    def window(self) -> Iterator[None]:
        """A window that shares no cookies, storage or cache with any other."""
        try:
            self.fit(["window", "new"])
            yield
            tabs, found, _ = self.send(["tab"], ["get", "cdp-url"], ["network", "unroute"])
            # The driver replaces a browser that died without a word, and the page would get the blame.
            if found["cdpUrl"] != self.address:
                raise DriverError("It crashed.")
            self.send(*(["tab", "close", tab["tabId"]] for tab in tabs["tabs"] if tab["tabId"] != self.first_tab))
        except DriverError as error:
            raise SetupFailed(f"The browser stopped working. {error}\nCheck it with: harness doctor") from None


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
            yield made
        finally:
            for browser in made.values():
                end_marked(_HOME, str(browser.folder))
            shutil.rmtree(home, ignore_errors=True)


def _sweep(parent: Path) -> None:
    """Remove what killed runs left: their profiles hold cookies."""
    for home in parent.glob("harness-qa-*"):
        with suppress(OSError):
            facts = (home / "lock").lstat()
            if facts.st_uid == os.getuid() and time.time() - facts.st_mtime > 60 and not is_held(home / "lock"):
                shutil.rmtree(home)
