"""Replay scenarios against a running application, one after another, each in an empty window."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.gates.browser import pictures
from harness.gates.browser.driver import Browser, DriverError
from harness.gates.browser.page import App, Page, call
from harness.gates.browser.scenarios import Scenario
from harness.gates.browser.secrets import Secrets
from harness.gates.browser.steps import Player, StepFailed
from harness.gates.browser.windows import Windows
from harness.gates.report import Finding
from harness.system.record import Json
from harness.system.text import one_line

MAX_FINDINGS = 10  # for one scenario on one device
MAX_DETAIL = 2500


@dataclass
class Outcome:
    scenario: Scenario
    device: str
    findings: list[Finding] = field(default_factory=list)
    screenshot: Path | None = None
    seconds: float = 0.0
    skipped: str = ""  # why it did not run

    @property
    def verdict(self) -> str:
        if self.skipped:
            return "skipped"
        return "failed" if any(each.blocks for each in self.findings) else "drifted" if self.findings else "passed"

    def to_json(self) -> Json:
        own = {"id": self.scenario.id, "device": self.device, "verdict": self.verdict, "seconds": self.seconds}
        own["screenshot"] = str(self.screenshot or "")
        return own | ({"baseline": self.scenario.baseline(self.device)} if self.scenario.visual else {})


@dataclass
class Replay:
    windows: dict[str, Windows]  # by device
    app: App
    secrets: Secrets
    folder: Path  # for the screenshots
    sign_in: Scenario | None
    session: Json | None = None  # what the sign-in stored

    def play_all(self, scenarios: list[Scenario], deadline: float) -> Iterator[Outcome]:
        """They share the application's data, so they take turns, in the order given."""
        for scenario in scenarios:
            for device in scenario.devices:
                if time.monotonic() > deadline:
                    yield Outcome(scenario, device, skipped="the gate's time was up")
                elif self._shares_session(scenario) and self.session is None:
                    yield Outcome(scenario, device, skipped="the sign-in failed")
                else:
                    yield self._play(scenario, device)

    def _shares_session(self, scenario: Scenario) -> bool:
        return self.sign_in not in (None, scenario) and scenario.session == "shared"

    def _play(self, scenario: Scenario, device: str) -> Outcome:
        outcome = Outcome(scenario, device)
        with self.windows[device].next() as window:
            browser, began = window.browser, time.monotonic()
            if self._shares_session(scenario):
                self._restore_session(browser)
            _store(browser, self.app.url + "/", scenario.storage)
            page = Page(browser, self.app)
            own = self.sign_in and self.sign_in != scenario and scenario.session == "own"
            parts = [self.sign_in, scenario] if self.sign_in and own else [scenario]
            stuck = self._steps(page, parts)
            try:
                drift = None if page.frozen else self._finish(page, outcome, reached=not stuck)
            except DriverError as error:
                summary = f"{scenario.id} left a page that cannot be inspected"
                drift, stuck = None, stuck or Finding(scenario.severity, summary, scenario.path, detail=str(error))
            window.is_spoilt = bool(stuck)
            problems = page.problems(scenario.severity, [step for part in parts for step in part.steps])
            found = dict.fromkeys(self._presentable(each) for each in (stuck, *problems, drift) if each)
        outcome.findings = sorted(found, key=lambda each: each.severity)[:MAX_FINDINGS]
        outcome.seconds = round(time.monotonic() - began, 3)
        return outcome

    def _steps(self, page: Page, parts: list[Scenario]) -> Finding | None:
        player = Player(page, self.secrets, (step for part in parts for step in part.steps))
        for part in parts:
            for number, step in enumerate(part.steps, 1):
                try:
                    player.play(step)
                except StepFailed as failure:
                    summary = f"{part.id} fails at step {number} ({step}): {failure}"
                    return Finding(parts[-1].severity, summary, part.path, step.line, page.outline())
        return None

    def _finish(self, page: Page, outcome: Outcome, *, reached: bool) -> Finding | None:
        """Take the screenshot, and if the scenario reached its end, compare it."""
        scenario = outcome.scenario
        page.inspect()
        if scenario == self.sign_in or scenario.session == "own":
            saved = page.browser.folder / "session.json"
            page.browser.send(["state", "save", saved])
            self.secrets.add_session(session := json.loads(saved.read_bytes()))
            if reached and scenario == self.sign_in:
                self.session = session
        file = self.folder / f"{scenario.id}.{outcome.device}.png"
        options = pictures.take(page, scenario, self.secrets.values, file)
        outcome.screenshot = file
        return pictures.drift(page, scenario, file, options) if reached and scenario.visual else None

    def _restore_session(self, browser: Browser) -> None:
        assert self.session is not None
        # For storage, the driver would run the app half signed in for 500 ms.
        saved = browser.folder / "session.json"
        saved.write_text(json.dumps({**self.session, "origins": []}))
        browser.send(["state", "load", saved])
        for site in self.session["origins"]:
            kinds = {kind: site[f"{kind}Storage"] for kind in ("local", "session")}
            storage = {kind: {item["name"]: item["value"] for item in items} for kind, items in kinds.items()}
            _store(browser, site["origin"], storage)

    def _presentable(self, finding: Finding) -> Finding:
        """Without secrets, and without the port, so that the same fault keeps its id from one round to the next."""
        summary, detail = (
            self.secrets.hide(text).replace(self.app.url, "") for text in (finding.summary, finding.detail)
        )
        return replace(finding, summary=one_line(summary, 300), detail=detail[:MAX_DETAIL])


def _store(browser: Browser, origin: str, storage: dict[str, dict[str, str]]) -> None:
    """Fill a site's web storage, once. An empty answer stands in for the app, which must not run yet."""
    if any(storage.values()):
        stand_in = [["network", "route", "*", "--body", "{}"], ["open", origin]]
        browser.send(*stand_in, call("store", storage), ["open", "about:blank"], ["network", "unroute"])
