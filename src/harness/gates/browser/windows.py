"""A window with nothing in it for each scenario.

Opening a window costs Chromium as much as a short scenario does. So one that has kept to a single origin is wiped and
used again. Any other is replaced, because its traces could be anywhere.
"""

from __future__ import annotations

import json
import socket
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from urllib.parse import urlsplit

import websocket

from harness.gates.browser.driver import Browser, DriverError
from harness.system.record import Json
from harness.workspaces.provision import SetupFailed

ANSWER_SECONDS = 10
_OUTLIVING = ("Ping", "Fetch")  # as by sendBeacon, and by fetch with `keepalive`


class Windows:
    """Starts the browser in the background, and lends its window to one scenario after another."""

    def __init__(self, browser: Browser, background: Executor) -> None:
        self.browser, self.background = browser, background
        self.ready = background.submit(Window, browser)

    @contextmanager
    def next(self) -> Iterator[Window]:
        try:
            window = self.ready.result()
            yield window
            # Not in the background: a page that is still open could change the next scenario's data.
            if not window.wipe():
                window.close()
                self.ready = self.background.submit(Window, self.browser)
        except DriverError as error:
            raise SetupFailed(f"The browser stopped working. {error}\nCheck it with: harness doctor") from None


class Window:
    """It shares no cookies, storage or cache with any other."""

    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self.is_spoilt = False  # a failed step may leave the page frozen, or a mouse button held
        if not browser.address:
            browser.start()
        browser.fit(["window", "new"])
        self.id = next(tab["targetId"] for tab in browser.send(["tab"])[0]["tabs"] if tab["active"])
        self.devtools = DevTools(f"{browser.address.partition('/devtools/')[0]}/devtools/page/{self.id}")
        self.devtools.ask("Target.setDiscoverTargets", discover=True)
        self.devtools.events.clear()  # of what was there already

    def wipe(self) -> bool:
        """Whether it is now as it was when new."""
        if self.is_spoilt:
            return False
        try:
            # First the page goes, since it may store something as it does.
            leave = [["open", "about:blank"], ["eval", 'window.name = ""'], ["network", "unroute"]]
            *_, log = self.browser.send(*leave, ["network", "requests"])
            # A beacon outlives its page, and its answer could set a cookie after the wipe.
            if any(each["resourceType"] in _OUTLIVING and not each.get("status") for each in log["requests"]):
                return False
            self.devtools.ask("Page.resetNavigationHistory")
            targets = [event["targetInfo"] for event in self.devtools.events if "targetInfo" in event]
            self.devtools.events.clear()
            pages = [each for each in log["requests"] if each["resourceType"] == "Document"]
            origins = _origins([*targets, *pages])
            # Other targets are pop-ups, frames of other sites and workers, which may be running still.
            if len(origins) > 1 or any(each["targetId"] != self.id for each in targets):
                return False
            for origin in origins:
                self.devtools.ask("Storage.clearDataForOrigin", origin=origin, storageTypes="all")
            self.devtools.ask("Network.clearBrowserCookies")
            self.devtools.ask("Network.clearBrowserCache")
        except DriverError:
            return False
        return True

    def close(self) -> None:
        browser = self.browser
        self.devtools.socket.close(timeout=0)
        tabs, found, _ = browser.send(["tab"], ["get", "cdp-url"], ["network", "unroute"])
        # The driver replaces a browser that died without a word, and the page would get the blame.
        if found["cdpUrl"] != browser.address:
            raise DriverError("It crashed.")
        browser.send(*(["tab", "close", tab["tabId"]] for tab in tabs["tabs"] if tab["tabId"] != browser.first_tab))


def _origins(visits: list[Json]) -> set[str]:
    addresses = [urlsplit(visit["url"]) for visit in visits]
    return {f"{each.scheme}://{each.netloc}" for each in addresses if each.scheme in ("http", "https")}


class DevTools:
    """A line to Chromium itself, for what the driver has no command for."""

    def __init__(self, address: str) -> None:
        self.events: list[Json] = []
        place = urlsplit(address)
        with _as_driver_error():
            # Left to connect by itself, the library would go through `http_proxy`.
            direct = socket.create_connection((place.hostname, place.port or 80), ANSWER_SECONDS)
            direct.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.socket = websocket.create_connection(address, ANSWER_SECONDS, suppress_origin=True, socket=direct)

    def ask(self, method: str, **params: object) -> None:
        with _as_driver_error():
            self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
            while "id" not in (message := json.loads(self.socket.recv())):
                self.events.append(message["params"])
        if "error" in message:
            raise DriverError(f"{method}: {message['error']['message']}")


@contextmanager
def _as_driver_error() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, websocket.WebSocketException) as error:
        raise DriverError(str(error)) from None
