"""A no, with what a person could allow to turn it into a yes."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from harness.guard.shell.state import UNKNOWN
from harness.system.text import one_line

MAX_WORD = 80  # a longer word, such as a program given to `python -c`, is never typed the same way twice


class Denied(Exception):
    """`rule` is the entry of `allow` that would lift it, or empty where none can."""

    def __init__(self, reason: str, rule: str = "") -> None:
        super().__init__(reason)
        self.reason, self.rule = reason, rule


@contextmanager
def collected(found: list[Denied]) -> Iterator[None]:
    """Go on after a no, so that one answer names everything that is wrong with a call."""
    try:
        yield
    except Denied as denial:
        found.append(denial)


def shown(argv: list[str]) -> str:
    return f"`{one_line(' '.join(argv).replace(UNKNOWN, '...'), 120)}`"


def rule_for(argv: list[str]) -> str:
    """The narrowest entry of `allow` that covers a command, or empty if even its program is unknown."""
    if UNKNOWN in argv[0] or "*" in argv[0]:
        return ""
    words = [UNKNOWN if "\n" in word or len(word) > MAX_WORD else word for word in argv]
    return " ".join("*" if word == UNKNOWN else shlex.quote(word.replace(UNKNOWN, "*")) for word in words)
