"""What every adapter written in Python shares: the plan that it reads and the record that it writes."""

from __future__ import annotations

import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parents[1]
# Set while a runner is recorded. Whatever its tests start, such as a sample suite, is no part of the results.
BUSY = "HARNESS_RECORDING"
# A message may hold all that a test printed. The ends of the first ones are kept.
MAX_MESSAGES = 500
MESSAGE_SIZE = 50_000
BUN_REPORT = ".harness-bun.xml"  # written in each folder where bun runs


def plan() -> dict[str, Any]:
    """`root` is the checkout. `files` and `names` list the tests that are wanted, or are null for all of them.

    With `carry_on`, a runner whose failures are all on record exits 0.
    """
    found: dict[str, Any] = json.loads((FOLDER / "plan.json").read_bytes())
    return found


def new_report() -> Path:
    """An empty file for a runner's own JUnit output."""
    descriptor, name = tempfile.mkstemp(dir=FOLDER / "reports", suffix=".xml")
    os.close(descriptor)
    return Path(name)


def has_failures(report: Path) -> bool:
    """Whether a JUnit file holds a red test. One that only prints such a tag has it escaped, or in CDATA."""
    markup = re.sub(rb"<!\[CDATA\[.*?\]\]>", b"", report.read_bytes(), flags=re.S)
    return bool(re.search(rb"<(failure|error)\b(?![^>]*RiskyTest)", markup))


class Record:
    """One run of one runner, as lines of JSON. A record that is never closed shows a runner that stopped early."""

    def __init__(self, runner: str) -> None:
        os.environ[BUSY] = runner
        descriptor, _ = tempfile.mkstemp(dir=FOLDER / "records")
        self._file = os.fdopen(descriptor, "w", buffering=1, encoding="ascii")
        self._messages = 0
        self._write(runner)
        self._failed = False

    @property
    def carries_on(self) -> bool:
        """Whether the runner is to exit 0 over its failures, so that in `a && b` a red test does not hide `b`."""
        return self._failed and bool(plan()["carry_on"])

    def add(self, file: str, name: str, outcome: str, message: str = "") -> None:
        """`outcome` is passed, failed, skipped or flaky. A failure with no name is that of a whole file."""
        self._failed = self._failed or outcome == "failed"
        if message:
            self._messages += 1
        self._write([file, name, outcome, message[-MESSAGE_SIZE:] if self._messages <= MAX_MESSAGES else ""])

    def add_report(self, report: Path) -> None:
        """Add the tests of a JUnit file, which names their files from the current folder."""
        self._failed = self._failed or has_failures(report)
        self._write({"report": str(report), "folder": os.getcwd()})

    def close(self) -> None:
        self._write(None)
        self._file.close()
        os.environ.pop(BUSY, None)

    def _write(self, value: object) -> None:
        self._file.write(json.dumps(value) + "\n")
