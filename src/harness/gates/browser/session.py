"""One QA run: an application, its data, the browsers and the scenarios, from start to finish."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template

from harness.config.settings import Config, Gate
from harness.gates.browser import preview, scenarios
from harness.gates.browser.browsers import browsers
from harness.gates.browser.page import App
from harness.gates.browser.replay import Outcome, Replay
from harness.gates.browser.scenarios import Scenario
from harness.gates.browser.secrets import Secrets
from harness.gates.browser.server import DidNotStart, Server, serving
from harness.gates.browser.windows import Windows
from harness.system.git import Repo
from harness.system.secrets.credentials import dotenv
from harness.system.text import tail
from harness.workspaces.checkouts import checkout
from harness.workspaces.provision import SetupFailed, Site, copied_files


@dataclass(frozen=True)
class Run:
    repo: Repo
    config: Config
    gate: Gate
    commit: str
    branch: str
    url: str = ""  # an application that the user started, which is neither served nor seeded

    def replay(
        self,
        known: dict[str, Scenario],
        wanted: list[str],
        folder: Path,
        until: Callable[[Outcome], bool] | None = None,
    ) -> tuple[list[Outcome], str]:
        """Each scenario's outcome on each of its devices, and the server's log. Raises SetupFailed."""
        sign_in = scenarios.sign_in(self.gate, known)
        chosen = [known[name] for name in sorted(wanted) if known[name] != sign_in]
        if sign_in and (sign_in.id in wanted or any(each.session == "shared" for each in chosen)):
            chosen.insert(0, sign_in)
        with ExitStack() as stack:
            made = stack.enter_context(browsers({device for each in chosen for device in each.devices}))
            private = next(iter(made.values())).folder  # swept away even after a kill
            # The browsers start while the application does.
            background = stack.enter_context(ThreadPoolExecutor())
            windows = {device: Windows(browser, background) for device, browser in made.items()}
            site = self._site(stack)
            secrets = Secrets(dotenv(copied_files(self.repo, self.config).values()) | site.env)
            for scenario in (*chosen, *([sign_in] if sign_in and any(s.session == "own" for s in chosen) else [])):
                for step in scenario.steps:
                    if "secret" in step.args:
                        secrets.read(step.args["secret"])
            try:
                url, server = stack.enter_context(self.application(site, private))
                self.seed(site, url)
                replay = Replay(windows, App(url, site.path, self.gate), secrets, folder, sign_in)
                outcomes = []
                for outcome in replay.play_all(chosen, time.monotonic() + self.gate.timeout):
                    outcomes.append(outcome)
                    if until and until(outcome):
                        break
                if server:
                    server.is_listening()  # raises if another program has taken the port since
            except SetupFailed as error:
                raise type(error)(secrets.hide(str(error))) from None
            return outcomes, secrets.hide(server.log()) if server else ""

    def starts(self) -> bool:
        """Whether the application comes up. Raises SetupFailed where something else is in the way."""
        try:
            with ExitStack() as stack, self.application(self._site(stack)):
                return True
        except DidNotStart:
            return False

    def _site(self, stack: ExitStack) -> Site:
        if self.url:
            return Site(self.repo.root, {})
        return self.named(stack.enter_context(checkout(self.repo, self.config, self.commit)))

    def named(self, site: Site) -> Site:
        slug = re.sub(r"[^a-z0-9]+", "-", self.branch.lower())[:63].strip("-")
        names = {"HARNESS_BRANCH": self.branch, "HARNESS_BRANCH_SLUG": slug, "HARNESS_COMMIT": self.commit}
        return site._replace(variables=site.variables | names)

    @contextmanager
    def application(self, site: Site, logs: Path | None = None) -> Iterator[tuple[str, Server | None]]:
        gate, seconds = self.gate, self.gate.start_timeout
        if self.url:
            yield preview.wait_for(self.url, min(seconds, 5)), None
        elif gate.url is not None:
            yield preview.wait_for(Template(gate.url).safe_substitute(os.environ | site.variables), seconds), None
        elif gate.deploy:
            with preview.deployed(self.repo, site, self.gate) as url:
                yield preview.wait_for(url, seconds), None
        else:
            try:
                with serving(site, gate.serve, seconds, logs) as server:
                    yield server.url, server
            finally:
                if command := gate.teardown:
                    site.run(command, self.gate.timeout)

    def seed(self, site: Site, url: str) -> None:
        if (command := self.gate.seed) and not self.url:
            result = site.run(command, self.gate.timeout, HARNESS_URL=url)
            if not result.ok:
                raise SetupFailed(f"The seed command `{command}` {result.ending}.\n{tail(result.output)}")
