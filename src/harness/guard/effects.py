"""What a tool call would do."""

from __future__ import annotations

from harness.guard import policy
from harness.guard.checkout import Checkout
from harness.guard.hazards import Hazard
from harness.guard.shell.command import Command


class Effects:
    def __init__(self, cwd: str | None) -> None:
        self.commands: list[Command] = []  # every simple command that would run, after wrappers
        self.writes: list[str] = []  # absolute paths that would be created, changed or deleted
        self.mutated_trees: list[str] = []  # folders whose work tree, index or HEAD git would change
        self.hazards: list[Hazard] = []
        self.home = Checkout.around(cwd)  # the session's own working tree
        self._policies: dict[str, policy.Policy | None] = {}

    def policy(self, checkout: Checkout | None) -> policy.Policy | None:
        if checkout and checkout.common not in self._policies:
            self._policies[checkout.common] = policy.of(checkout)
        return self._policies[checkout.common] if checkout else None

    def flag(self, kind: str, checkout: Checkout | None, subject: object, fact: str, remedy: str = "") -> None:
        """Note a hazard, if the repository that it touches opted in."""
        if checkout and (found := self.policy(checkout)):
            self.hazards.append(Hazard(kind, str(subject), fact, checkout.common, found.branch, remedy))

    def refusal(self) -> str | None:
        """The first hazard in a repository whose guard is on."""
        for hazard in self.hazards:
            if not policy.pause(hazard.common):
                return f"{hazard}\nNo part of this call runs." if len(self.commands) > 1 else str(hazard)
        return None
