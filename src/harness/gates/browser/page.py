"""The page in a browser's current window: ask it things, wait for it, and collect what went wrong on it."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from harness.config.settings import Gate
from harness.gates.browser import traffic
from harness.gates.browser.driver import VIEWPORTS, Browser, DriverError, Frozen
from harness.gates.browser.scenarios import Step
from harness.gates.report import Finding
from harness.model.severity import Severity
from harness.system.record import Json

QUIET_SECONDS = 3
_RELOAD = "Error: harness: a form reloads "  # thrown by page.js, since an error outlasts the page
_RELOAD_ADVICE = "Call preventDefault() in its submit handler. If the browser should send it, give it a `method`."


@dataclass(frozen=True)
class App:
    """The running application, and the gate's settings for it."""

    url: str  # without a final slash
    root: Path  # its files
    gate: Gate


@cache
def _script() -> str:
    return Path(__file__).with_name("page.js").read_text(encoding="utf-8").strip()


def call(function: str, *args: object) -> list[str]:
    """The driver's command that calls a function of page.js. A page keeps the script, and so compiles it once."""
    return ["eval", f'(window[Symbol.for("harness")] ??= {_script()}\n).{function}(...{json.dumps(args)})']


class Page:
    def __init__(self, browser: Browser, app: App) -> None:
        self.browser, self.app = browser, app
        self.ignored: list[str] = list(app.gate.ignore_requests)
        self.frozen = False
        self.slow: set[str] = set()
        self.too_wide: dict[str, Json] = {}
        self.broken_images: set[str] = set()
        # The first `network requests` is what makes the driver keep any.
        forget = [["errors", "--clear"], ["network", "requests"], ["network", "requests", "--clear"]]
        browser.send(*forget, ["network", "har", "start", "--content", "none"])

    def ask(self, function: str, *args: object) -> Any:
        try:
            return self.browser.send(call(function, *args))[0].get("result")
        except Frozen:
            raise
        except DriverError:
            self.settle()  # a navigation ends the script that was running
            return self.browser.send(call(function, *args))[0].get("result")

    def requests(self) -> list[Json]:
        found: list[Json] = self.browser.send(["network", "requests"])[0]["requests"]
        return found

    def outline(self) -> str:
        """Roles, names and text, from which a worker can correct a step without a picture."""
        with suppress(DriverError):
            if not self.frozen:
                tree = self.browser.send(["snapshot"])[0]["snapshot"]
                return "The page showed:\n" + re.sub(r" \[ref=e\d+\]|, ref=e\d+", "", tree)
        return ""

    def settle(self) -> None:
        """Wait until the requests under way have ended and the page has drawn their results."""
        deadline = time.monotonic() + QUIET_SECONDS
        waiting: set[str] = set()
        # Twice, or a request that ends just before the one look would have no frame to be drawn in.
        look = [call("rest", 1), ["network", "requests"]]
        while time.monotonic() < deadline:
            try:
                answers = self.browser.send(*look, *look)
            except Frozen:
                raise
            except DriverError:
                time.sleep(0.05)  # the page is being replaced
                continue
            was_waiting = bool(waiting or self._awaited(*answers[:2]))
            waiting = self._awaited(*answers[2:])
            if not waiting and not was_waiting:
                return
        self.slow |= waiting  # a long poll, which would cost the whole wait every time

    def _awaited(self, finished: Json, log: Json) -> set[str]:
        urls = {each["url"] for each in traffic.in_flight(log["requests"], finished.get("result") or [])}
        return {url for url in urls - self.slow if not traffic.ignored(url, self.ignored)}

    def inspect(self) -> None:
        """Note what is wrong with the page's structure, before the scenario leaves it."""
        self.settle()
        seen = self.ask("inspect")
        self.broken_images.update(seen["images"])
        if seen["width"] and self.browser.device == "mobile":
            self.too_wide[seen["path"]] = seen

    def problems(self, severity: Severity, steps: Iterable[Step]) -> Iterator[Finding]:
        log = self.browser.folder / "requests.har"
        thrown, _ = self.browser.send(["errors"], ["network", "har", "stop", log])
        for error in thrown["errors"]:
            message, _, stack = error["text"].partition("\n")
            if any(words in error["text"] for words in self.app.gate.ignore_errors):
                continue
            if message.startswith(_RELOAD):
                summary = f"Submitting a form reloads the page {message.removeprefix(_RELOAD)}"
                yield Finding(severity, summary, detail=_RELOAD_ADVICE)
            else:
                yield Finding(severity, f"The page threw {message}", detail=stack)
        entries = json.loads(log.read_bytes())["log"]["entries"]
        failed = dict(traffic.failures(entries, steps, self.ignored))
        yield from (Finding(severity, sentence) for sentence in failed.values())
        loaded = {entry["request"]["url"] for entry in entries if entry["response"]["status"] == 200}
        for url in sorted((self.broken_images & loaded) - failed.keys()):
            if not traffic.ignored(url, self.ignored):
                yield Finding(severity, f"The image {traffic.without_query(url)} cannot be shown")
        for path, seen in self.too_wide.items():
            detail = f"It is {seen['width']} pixels wide on a screen of {VIEWPORTS['mobile'][0]}."
            detail += f" Past the edge: {', '.join(seen['wide'])}" if seen["wide"] else ""
            yield Finding(Severity.P1, f"The page {path} scrolls sideways on a phone", detail=detail)
