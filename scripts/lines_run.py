"""lines_run.py start|report FOLDER: the two halves of scripts/coverage, run at the top of its clone.

The launchers start Python isolated, in a scrubbed environment, and tests kill it. Starting coverage.py in each of
those processes would double the suite's time and lose what a killed one ran. So the package itself marks each line
that runs in one shared file, with a byte for each line, and coverage.py only reports.
"""

from __future__ import annotations

import sys
from pathlib import Path

from coverage import Coverage

PACKAGE = Path("src/harness")
SOURCES = sorted(PACKAGE.rglob("*.py"))
MAX_LINES = 2000  # in one file
# These are copied beside a checkout and run by the project's own Python, which never loads the package.
UNMEASURED = ["*/gates/tests/runners/*", "*/gates/tests/reach/probes/*", "*/harness/__init__.py"]
MARKER = """
import mmap, sys
try:
    with open({marks!r}, "r+b") as _file:
        _marks = mmap.mmap(_file.fileno(), 0)
except OSError:  # inside Claude Code's sandbox, where nothing is measured
    _marks = {{}}
_starts = {starts!r}

def _mark(code, line):
    start = _starts.get(code.co_filename.rpartition("/harness/")[2])
    if start is not None:
        _marks[start + line] = 1
    return sys.monitoring.DISABLE

sys.monitoring.use_tool_id(sys.monitoring.COVERAGE_ID, "lines run")
sys.monitoring.register_callback(sys.monitoring.COVERAGE_ID, sys.monitoring.events.LINE, _mark)
sys.monitoring.set_events(sys.monitoring.COVERAGE_ID, sys.monitoring.events.LINE)
"""


def start(marks: Path) -> None:
    marks.write_bytes(bytes(MAX_LINES * len(SOURCES)))
    starts = {str(source.relative_to(PACKAGE)): MAX_LINES * number for number, source in enumerate(SOURCES)}
    with (PACKAGE / "__init__.py").open("a") as package:
        package.write(MARKER.format(marks=str(marks), starts=starts))


def report(marks: Path) -> None:
    coverage = Coverage(data_file=None, omit=UNMEASURED)
    with marks.open("rb") as file:
        for source in SOURCES:
            lines = [line for line, ran in enumerate(file.read(MAX_LINES)) if ran]
            coverage.get_data().add_lines({str(source.resolve()): lines})
    coverage.report(show_missing=True, skip_covered=True, sort="-miss")


if __name__ == "__main__":
    {"start": start, "report": report}[sys.argv[1]](Path(sys.argv[2]) / "marks")
