"""CTest 3.21 and later: ask it for a JUnit file."""

from __future__ import annotations

import re
import subprocess

from .record import Record, new_report

_QUERY = re.compile(r"-N|--show-only.*|--version|-h|--help.*|--print-labels|--list-presets|-S.*|--build-and-test")


def main(program: str, *arguments: str) -> int:
    if any(map(_QUERY.fullmatch, arguments)) or not _writes_junit(program):
        return subprocess.call([program, *arguments])
    record, report = Record("ctest"), new_report()
    words = [word for word in arguments if word != "--stop-on-failure"]
    status = subprocess.call([program, *words, "--output-junit", str(report)])
    if report.stat().st_size:
        record.add_report(report)
    record.close()
    return 0 if record.carries_on else status


def _writes_junit(program: str) -> bool:
    return b"--output-junit" in subprocess.run([program, "--help"], capture_output=True).stdout
