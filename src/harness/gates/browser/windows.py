"""A window of its own storage for each scenario, opened while something else is being waited for."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from harness.gates.browser.driver import Browser, DriverError
from harness.workspaces.provision import SetupFailed


class Windows:
    """Starts the browser, and keeps the next of `count` windows ready. Until it is used, a window is blank."""

    def __init__(self, browser: Browser, count: int, background: Executor) -> None:
        self.browser, self.left, self.background = browser, count, background
        self.opening = background.submit(self._open)

    def _open(self) -> None:
        if not self.browser.address:
            self.browser.start()
        self.browser.fit(["window", "new"])

    @contextmanager
    def next(self) -> Iterator[Browser]:
        """The browser, on a window that shares no cookies, storage or cache with any other."""
        try:
            self.opening.result()
            yield self.browser
            # Not in the background: a page that is still open could change the next scenario's data.
            self._close()
        except DriverError as error:
            raise SetupFailed(f"The browser stopped working. {error}\nCheck it with: harness doctor") from None
        self.left -= 1
        if self.left:
            self.opening = self.background.submit(self._open)

    def _close(self) -> None:
        browser = self.browser
        tabs, found, _ = browser.send(["tab"], ["get", "cdp-url"], ["network", "unroute"])
        # The driver replaces a browser that died without a word, and the page would get the blame.
        if found["cdpUrl"] != browser.address:
            raise DriverError("It crashed.")
        browser.send(*(["tab", "close", tab["tabId"]] for tab in tabs["tabs"] if tab["tabId"] != browser.first_tab))
