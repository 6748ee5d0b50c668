"""pytest: a plugin. Under xdist the controller records, and the workers only select."""

from __future__ import annotations

import os
from typing import Any

import pytest

from . import BY_NAME
from .record import BUSY, Record, plan

# A pytest that a test starts may have no way to import this module.
os.environ["PYTEST_PLUGINS"] = ",".join(n for n in os.environ.get("PYTEST_PLUGINS", "").split(",") if n != __name__)


def pytest_configure(config: Any) -> None:
    worker = hasattr(config, "workerinput")
    if (os.environ.get(BUSY) and not worker) or config.option.collectonly or config.option.help:
        return
    wanted = plan()
    if wanted["files"] is not None:
        config.pluginmanager.register(_Selection(wanted["root"], wanted["files"]))
        if wanted["names"] and os.environ.get(BY_NAME):
            config.pluginmanager.register(_Names(wanted["names"]))
    # One test that is red on the base must not hide the rest.
    config.option.maxfail = 0
    config.option.stepwise = config.option.stepwise_skip = False
    config.option.continue_on_collection_errors = True
    if not worker:
        config.pluginmanager.register(_Results(str(config.rootpath), selected=wanted["files"] is not None))


class _Selection:
    def __init__(self, root: str, files: list[str]) -> None:
        self.root, self.files = root + os.sep, {os.path.join(root, file) for file in files}

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        if not isinstance(collector, pytest.File):
            return None
        path = str(getattr(collector, "path", None) or collector.fspath)
        if path in self.files or path.endswith("__init__.py") or not path.startswith(self.root):
            return None
        from _pytest.reports import CollectReport

        return CollectReport(collector.nodeid, "passed", None, [])


class _Names:
    def __init__(self, names: list[str]) -> None:
        self.names = set(names)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if item.nodeid.partition("::")[2] in self.names]


class _Results:
    def __init__(self, root: str, selected: bool) -> None:
        self.root, self.selected = root, selected
        self.record = Record("pytest")
        self.open: dict[str, tuple[str, str]] = {}
        self.retried: set[str] = set()
        self.abandoned: set[str] = set()  # whose present attempt has failed, and will be made again
        self.finished = self.failures = 0
        self.complete = False

    def pytest_collectreport(self, report: Any) -> None:
        self.failures += report.failed
        if not report.passed:
            self._add(report.nodeid, report.outcome, report.longreprtext if report.failed else "")

    def pytest_runtest_logreport(self, report: Any) -> None:
        """Set-up, call, subtests and teardown make one result. An expected failure counts as skipped."""
        self.failures += report.failed
        if report.outcome not in ("passed", "failed", "skipped"):  # a plugin's word for a retry
            self.retried.add(report.nodeid)
            self.abandoned.add(report.nodeid)
            self.open.pop(report.nodeid, None)
            return
        if report.when == "teardown" and report.nodeid in self.abandoned and not report.failed:
            return
        self.abandoned.discard(report.nodeid)
        outcome, message = self.open.get(report.nodeid, ("skipped", ""))
        if report.failed:
            outcome, message = "failed", message or report.longreprtext
        elif report.when == "call" and outcome != "failed" and not hasattr(report, "context"):
            outcome = "passed" if report.passed else "skipped"
        self.open[report.nodeid] = outcome, message
        if report.when == "teardown":
            self._close(report.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        for name in [name for name, (outcome, _) in self.open.items() if outcome == "failed"]:
            self._close(name)
        self.complete = self.finished >= session.testscollected
        if self.selected and session.exitstatus == 5:  # this run holds none of the wanted files, but the next may
            session.exitstatus = 0
        # A plugin that finds too little coverage adds to pytest's count, and only the exit status tells of that.
        if session.exitstatus == 1 and session.testsfailed <= self.failures and self.record.carries_on:
            session.exitstatus = 0

    def pytest_unconfigure(self) -> None:
        if self.complete:
            self.record.close()

    def _close(self, node: str) -> None:
        self.finished += 1
        outcome, message = self.open.pop(node)
        self._add(node, "flaky" if outcome == "passed" and node in self.retried else outcome, message)

    def _add(self, node: str, outcome: str, message: str) -> None:
        file, _, name = node.partition("::")
        self.record.add(os.path.join(self.root, file), name, outcome, message)
