"""`meson test`: have it write its log where harness reads it."""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
from pathlib import Path

from .record import FOLDER, Record

_QUERIES = frozenset(("--list", "-h", "--help", "--gdb", "-i", "--interactive"))
# To expect a failure hides a break as well as to skip the test. Any other result is a failure.
_OUTCOMES = {"OK": "passed", "SKIP": "skipped", "IGNORED": "skipped", "EXPECTEDFAIL": "skipped"}
# The project and the suites before a name. They differ by Meson's version, and may come with a second suite.
_PREFIX = re.compile(r"^(?:[^/]*? / |[^:]*:)")


def main(program: str, *arguments: str) -> int:
    if _QUERIES.intersection(arguments):
        return subprocess.call([program, *arguments])
    record, logs = Record("meson"), Path(tempfile.mkdtemp(dir=FOLDER / "reports"))
    to_the_end = ["--maxfail=0"] if any(word.startswith("--maxfail") for word in arguments) else []
    status = subprocess.call([program, *arguments, *to_the_end, f"--logbase={logs / 'log'}"])
    for log in logs.glob("*.json"):
        for test in map(json.loads, log.read_bytes().splitlines()):
            outcome = _OUTCOMES.get(test["result"], "failed")
            message = f"{test.get('stdout') or ''}{test.get('stderr') or ''}\n{test['result']}"
            record.add("", _PREFIX.sub("", test["name"]), outcome, message if outcome == "failed" else "")
    if status >= 0:
        record.close()
    return 0 if record.carries_on else status
