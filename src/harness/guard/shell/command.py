"""One simple command, as it would be started."""

from __future__ import annotations

import shlex

from harness.guard.shell.state import UNKNOWN, State, absolute
from harness.guard.shell.wrappers import program


class Command:
    """Text that cannot be known beforehand appears in `argv` as state.UNKNOWN."""

    def __init__(self, argv: list[str], state: State, env: dict[str, str]) -> None:
        self.argv, self.cwd, self.stdin = argv, state.cwd, state.stdin
        self.env = env  # what the script set for it, without the session's own variables
        self.name = program(argv[0])
        self.fed = False  # its operands came from `xargs` or `find`

    def path(self, word: str) -> str | None:
        return absolute(self.cwd, word)

    def __str__(self) -> str:
        return shlex.join([word.replace(UNKNOWN, "...") for word in self.argv])
