"""The tests gate: proof, test by test, that the suite ran and still means what it meant."""

from harness.gates.tests.gate import run
from harness.gates.tests.promised import promises

__all__ = ["promises", "run"]
