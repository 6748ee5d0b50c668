"""The tests that work has rewritten. No run can show that a test which still passes now proves less."""

from __future__ import annotations

import re

from harness.config.settings import Gate
from harness.gates.tests.changes.sides import Sides
from harness.gates.work import Work

_NUMSTAT = re.compile(r"[\d-]+\t([\d-]+)\t(?:\0([^\0]+)\0)?([^\0]+)\0")
_LOST_CHECK = re.compile(r"^-.*(assert|#\[test|should_panic)", re.MULTILINE)
_ANY_SUITE = Gate("tests", "tests")


def rewritten(work: Work) -> list[str]:
    """Existing files of tests, or of their helpers and data, in which lines were removed or changed."""
    gates = work.config.tests_gates or [_ANY_SUITE]
    sides = {change.path: change.side for gate in gates for change in Sides(work, gate, set()).changes}
    found = []
    listing = work.repo.git("diff-tree", "-r", "-z", "-M", "--numstat", work.base, work.head)
    for removed, old, path in _NUMSTAT.findall(listing):
        side = sides.get(old or path) if removed != "0" else None
        if side == "shared":  # it holds code too, as a Rust file does
            if _LOST_CHECK.search(work.diff(old or path)):
                found.append(path)
        elif side:
            found.append(path)
    return found
