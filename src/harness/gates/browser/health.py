"""What `doctor` checks where there is a browser gate."""

from __future__ import annotations

from collections.abc import Iterator

from harness.config.settings import Config
from harness.gates.browser import programs, scenarios
from harness.gates.browser.browsers import browsers
from harness.system.git import Repo
from harness.workspaces.provision import SetupFailed


def faults(repo: Repo, config: Config) -> Iterator[str]:
    """Everything that would stop a replay before its first step, each with its fix."""
    suite = scenarios.load(repo, config, config.tip(repo))
    yield from suite.invalid.values()
    for gate in config.browser_gates:
        try:
            scenarios.sign_in(gate, suite.of(gate.name))
        except SetupFailed as error:
            yield str(error)
    missing = programs.missing()
    yield from missing
    if not missing:
        with browsers({"desktop"}) as found:
            try:
                found["desktop"].start()
            except SetupFailed as error:
                yield str(error)
