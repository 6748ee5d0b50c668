"""Browser QA: a model writes a scenario once, and code replays it in a real browser."""

from harness.config.loading import Gate
from harness.gates.browser import gate as judge
from harness.gates.report import Report
from harness.gates.work import Work


def run(work: Work, gate: Gate) -> Report:
    # Imported late: the coverage check lives in this package, runs far more often and needs none of it.

    return judge.run(work, gate)
