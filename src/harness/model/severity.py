"""How much a finding matters. The worst sorts first."""

from harness.system.record import StrEnum


class Severity(StrEnum):
    P0 = "P0"  # blocks, and nobody can waive it
    P1 = "P1"  # blocks until it is fixed or waived
    P2 = "P2"  # advice
