"""From effects to yes or no."""

from __future__ import annotations

from harness.errors import Refused
from harness.guard.effects import Effects
from harness.guard.policy import paused_until


def enforce(effects: Effects) -> None:
    """Refuse the first hazard in a repository whose guard is on."""
    for hazard in effects.hazards:
        if not paused_until(hazard.common):
            rest = "\nNothing in this call was run." if len(effects.commands) > 1 else ""
            raise Refused(f"{hazard}{rest}")
