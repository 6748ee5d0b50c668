"""A window of its own storage for each scenario, opened while something else is being waited for."""

from __future__ import annotations

import os
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager

from harness.gates.browser.driver import Browser, DriverError
from harness.workspaces.provision import SetupFailed

# Chromium builds a toolbar and starts a renderer for each window, which is a third of a short scenario's work, and a
# driver does one thing at a time. From this many windows on, a second browser that opens the next one meanwhile is
# worth its start.
TWO_BROWSERS_FROM = 6


class Windows:
    """Starts the browser, and keeps the next of `count` windows ready. Until it is used, a window is blank."""

    def __init__(self, browser: Browser, count: int, background: Executor) -> None:
        self.unopened, self.background = count, background
        self.opening: set[Future[Browser]] = set()
        self.wants_twin = count >= TWO_BROWSERS_FROM and (os.cpu_count() or 1) > 1
        self._prepare(browser)

    def _prepare(self, browser: Browser) -> None:
        if self.unopened:
            self.unopened -= 1
            self.opening.add(self.background.submit(_open, browser))

    @contextmanager
    def next(self) -> Iterator[Browser]:
        """A browser, on a window that shares no cookies, storage or cache with any other."""
        try:
            ready = wait(self.opening, return_when=FIRST_COMPLETED).done.pop()
            self.opening.remove(ready)
            browser = ready.result()
            if self.wants_twin:  # only now, or its start would delay the first scenario
                self.wants_twin = False
                self._prepare(browser.twin())
            yield browser
            # Not in the background: a page that is still open could change the next scenario's data.
            _close(browser)
        except DriverError as error:
            raise SetupFailed(f"The browser stopped working. {error}\nCheck it with: harness doctor") from None
        self._prepare(browser)


def _open(browser: Browser) -> Browser:
    if not browser.address:
        browser.start()
    browser.fit(["window", "new"])
    return browser


def _close(browser: Browser) -> None:
    tabs, found, _ = browser.send(["tab"], ["get", "cdp-url"], ["network", "unroute"])
    # The driver replaces a browser that died without a word, and the page would get the blame.
    if found["cdpUrl"] != browser.address:
        raise DriverError("It crashed.")
    browser.send(*(["tab", "close", tab["tabId"]] for tab in tabs["tabs"] if tab["tabId"] != browser.first_tab))
