"""What the walker needs from the world outside the shell."""

from __future__ import annotations

from abc import ABC, abstractmethod

from harness.guard.shell.command import Command
from harness.guard.shell.state import Outcome, State


class Machine(ABC):
    disturbed: bool  # a program has run that may have changed any file

    @abstractmethod
    def see(self, command: Command, state: State) -> None:
        """A command would start: a wrapper, a builtin or a program."""

    @abstractmethod
    def redirect(self, path: str, content: Outcome, appends: bool, state: State) -> None:
        """Output would go to a file."""

    @abstractmethod
    def read(self, path: str, state: State) -> str:
        """What a file would hold by now."""

    @abstractmethod
    def exists(self, path: str, state: State) -> bool | None:
        """None where an earlier program may have made it."""
