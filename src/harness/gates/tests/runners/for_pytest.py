"""pytest: a plugin. Under xdist the controller records, and the workers only select."""

from __future__ import annotations

import os
from typing import Any

import pytest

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
    # One test that is red on the base must not hide the rest.
    config.option.maxfail = 0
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


class _Results:
    def __init__(self, root: str, selected: bool) -> None:
        self.root, self.selected = root, selected
        self.record = Record("pytest")
        self.open: dict[str, tuple[str, str]] = {}
        self.finished = 0
        self.complete = False

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._add(report.nodeid, report.outcome, report.longreprtext if report.failed else "")

    def pytest_runtest_logreport(self, report: Any) -> None:
        """Set-up, call, subtests and teardown make one result. An expected failure counts as skipped."""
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

    def pytest_unconfigure(self) -> None:
        if self.complete:
            self.record.close()

    def _close(self, node: str) -> None:
        self.finished += 1
        self._add(node, *self.open.pop(node))

    def _add(self, node: str, outcome: str, message: str) -> None:
        file, _, name = node.partition("::")
        self.record.add(os.path.join(self.root, file), name, outcome, message)
