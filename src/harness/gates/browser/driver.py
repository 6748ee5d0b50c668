"""One Chromium behind agent-browser."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path

from harness.gates.browser import programs
from harness.system import process
from harness.system.record import Json
from harness.system.text import tail
from harness.workspaces.provision import SetupFailed

COMMAND_SECONDS = 120  # the driver gives up on a page well before
VIEWPORTS = {"desktop": (1280, 800), "mobile": (390, 844)}
# Headless Chromium reports no pointer at all, and the driver's devices leave that alone.
_POINTERS = {
    "desktop": "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    "mobile": "primaryHoverType=1,availableHoverTypes=1,primaryPointerType=2,availablePointerTypes=2,maxTouchPoints=5",
}
_FLAGS = (
    "--animation-duration-scale=0",  # of the toolbar. A page's own animations keep their time
    "--disable-gpu",
    "--disable-quic",
    "--disable-smooth-scrolling",
    "--force-color-profile=srgb",
    "--lang=en-US",
    "--no-startup-window",  # it would load the new-tab page, which is over a third of the work of starting
    # Lets page.js ask the browser for an element's role and name.
    "--enable-blink-features=ComputedAccessibilityInfo",
    "--force-renderer-accessibility=basic",
    # Each window would start several more processes for a toolbar that nobody sees.
    "--disable-features=Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,"
    "WebUIReloadButton,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,BackForwardCache,"
    # And each navigation would build its frame anew.
    "RenderDocument",
)
MARK = "AGENT_BROWSER_HARNESS_RUN"  # named so that it travels with the driver's settings


class DriverError(Exception):
    """A command failed. The page may be to blame."""


class Frozen(DriverError):
    """The page has stopped answering, and every further question would wait as long."""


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
            MARK: str(folder.parent),
            "AGENT_BROWSER_SOCKET_DIR": str(folder),
            "TMPDIR": str(folder),
            "AGENT_BROWSER_CONFIG": str(folder / "config.json"),
            "AGENT_BROWSER_EXECUTABLE_PATH": chromium,
            "AGENT_BROWSER_ARGS": "\n".join(flags),
            "AGENT_BROWSER_DOWNLOAD_PATH": str(folder),
            "AGENT_BROWSER_NO_VERSION_CHECK": "1",
        }

    def send(self, *commands: Sequence[object], dialogs: int = 5) -> list[Json]:
        """Run commands in order, and return each one's result. A dialog that is in the way is accepted."""
        # On standard input, so that nothing typed shows in the process list or is read as an option.
        done = process.run(
            [self.driver, "batch", "--bail", "--json", "--omit-command"],
            cwd=self.folder,
            env=self.env,
            timeout=COMMAND_SECONDS,
            stdin=json.dumps([[str(word) for word in command] for command in commands]),
            split=True,
        )
        try:
            answer = json.loads(done.output)
        except ValueError:
            raise DriverError("no answer" if done.timed_out else tail(done.errors + done.output)) from None
        rows = answer if isinstance(answer, list) else [answer]
        results = [row["result"] or {} for row in rows if row.get("success")]
        if len(results) == len(rows):
            return results
        error = tail(str(rows[-1].get("error")))
        if "dialog is blocking the page" in error and dialogs:
            self.send(["dialog", "accept"], dialogs=0)
            return results + self.send(*commands[len(results) :], dialogs=dialogs - 1)
        if "CDP command timed out" in error or "no response came back" in error:
            raise Frozen("the page stopped responding")
        raise DriverError(error)

    def start(self) -> None:
        try:
            # The stream is a port through which any local user could watch and steer the browser.
            _, tabs, found = self.send(["stream", "disable"], ["tab"], ["get", "cdp-url"])
        except DriverError as error:
            raise SetupFailed(
                f"The browser did not start.\n{error}\nInstall it with: {programs.INSTALL_CHROMIUM}"
            ) from None
        self.first_tab, self.address = tabs["tabs"][0]["tabId"], found["cdpUrl"]

    def fit(self, *first: Sequence[object]) -> None:
        """Give the window the device's screen."""
        phone = [["set", "device", "Pixel 7"]] if self.device == "mobile" else []
        self.send(*first, *phone, ["set", "viewport", *VIEWPORTS[self.device], 1])
