"""unittest, and runners built on its TextTestRunner, such as Django's."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Iterator
from typing import Any

from .record import BUSY, Record, plan

_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def attach() -> None:
    runner = __import__("unittest.runner", fromlist=["TextTestRunner"]).TextTestRunner
    plain_run = runner.run

    def run(self: Any, suite: Any) -> Any:
        if os.environ.get(BUSY):
            return plain_run(self, suite)
        results, make = _Results(), self._makeResult
        self._makeResult = lambda: results.watch(make())
        self.failfast = False
        if hasattr(suite, "failfast"):  # Django's parallel suite passes its own to each process
            suite.failfast = False
        result = plain_run(self, _selected(suite))
        del self._makeResult
        if not result.shouldStop:
            results.record.close()
            if results.record.carries_on:  # they are printed by now, and the exit status is made from these lists
                result.failures, result.errors, result.unexpectedSuccesses = [], [], []
        return result

    runner.run = run


class _Results:
    def __init__(self) -> None:
        self.record = Record("unittest")
        self.running: Any = None
        self.outcome, self.message = "skipped", ""

    def watch(self, result: Any) -> Any:
        for method in ("startTest", "stopTest", *_OUTCOMES):
            setattr(result, method, self._watching(method, getattr(result, method)))
        return result

    def _watching(self, method: str, plain: Any) -> Any:
        def call(test: Any, *args: Any) -> Any:
            self._note(method, test, args[-1] if args else None)
            return plain(test, *args)

        return call

    def _note(self, method: str, test: Any, error: Any) -> None:
        if method == "startTest":
            self.running, self.outcome, self.message = test, "skipped", ""
        elif method == "stopTest":
            if self.running is not None:  # Python 3.12.1 stops a skipped test that it never started
                self.record.add(*_place(test), self.outcome, self.message)
            self.running = None
        elif method != "addSubTest" or error:
            outcome = _OUTCOMES[method]
            message = _explained(*error) if error and outcome == "failed" else ""
            if self.running is None:  # setUpClass or setUpModule
                self.record.add(*_place(test), outcome, message)
            elif self.outcome != "failed":
                # A test with one skipped subtest never reports success, but it did run.
                self.outcome = "passed" if test is not self.running and outcome == "skipped" else outcome
                self.message = message


def _explained(kind: Any, error: Any, frames: Any) -> str:
    own = ((frame, line) for frame, line in traceback.walk_tb(frames) if "__unittest" not in frame.f_globals)
    return "".join([*traceback.StackSummary.extract(own).format(), *traceback.format_exception_only(kind, error)])


def _place(test: Any) -> tuple[str, str]:
    """The test's file and name. A module that could not be loaded has no name."""
    kind, label = type(test), test.id()
    if kind.__module__ == "unittest.loader":
        return _file(test._testMethodName), ""
    if hasattr(test, "_dt_test"):
        return os.path.abspath(test._dt_test.filename or ""), label
    if fixture := re.fullmatch(r"(\w+) \((.*)\)", label):
        module, _, owner = fixture[2].rpartition(".")
        return (_file(fixture[2]), "") if "Module" in fixture[1] else (_file(module), f"{owner}::{fixture[1]}")
    prefix = f"{kind.__module__}.{kind.__qualname__}."
    name = f"{kind.__name__}::{label[len(prefix) :]}" if label.startswith(prefix) else label
    return _file(kind.__module__), name


def _file(module: str) -> str:
    if loaded := getattr(sys.modules.get(module), "__file__", None):
        return os.path.abspath(str(loaded))
    stem = module.replace(".", os.sep)
    guesses = (os.path.join(folder, stem + end) for folder in sys.path for end in (".py", "/__init__.py"))
    return os.path.abspath(next(filter(os.path.isfile, guesses), stem))


def _selected(suite: Any) -> Any:
    import unittest

    wanted = plan()
    if wanted["files"] is None or type(suite) is not unittest.TestSuite:
        return suite
    files = {os.path.join(wanted["root"], file) for file in wanted["files"]}
    return unittest.TestSuite(test for test in _flat(suite) if _place(test)[0] in files)


def _flat(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from _flat(test) if hasattr(test, "addTest") else [test]
