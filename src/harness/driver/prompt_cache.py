"""Let one of a round's reviewers go first, since a prefix is cached only once an answer to it has begun."""

from __future__ import annotations

import threading

LONGEST_WAIT = 15  # seconds
_being_cached: dict[str, threading.Event] = {}


class Turn:
    """One request's place among those that begin with the same prefix. An empty prefix waits for nothing."""

    def __init__(self, prefix: str) -> None:
        self.prefix, self.cached = prefix, threading.Event()

    def wait(self) -> None:
        if self.prefix and (first := _being_cached.setdefault(self.prefix, self.cached)) is not self.cached:
            first.wait(LONGEST_WAIT)

    def release(self) -> None:
        """The answer has begun, or never will."""
        self.cached.set()
        if _being_cached.get(self.prefix) is self.cached:
            del _being_cached[self.prefix]
