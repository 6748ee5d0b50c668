"""From effects to yes or no."""

from __future__ import annotations

from harness.guard.effects import Effects
from harness.guard.policy import pause


def refusal(effects: Effects) -> str | None:
    """The first hazard in a repository whose guard is on."""
    for hazard in effects.hazards:
        if not pause(hazard.common):
            return f"{hazard}\nNo part of this call runs." if len(effects.commands) > 1 else str(hazard)
    return None
