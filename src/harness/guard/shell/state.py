"""What is known at one point on one path through a script."""

from __future__ import annotations

import os
from collections.abc import Callable

from harness.guard.shell.grammar import Node
from harness.guard.shell.syntax import Script

Text = Callable[[], str]

UNKNOWN = "\ufffc"  # stands in a string for text that only running the command would tell
# LIKELY goes on as a success, but whatever would run on its failure is judged too.
OK, LIKELY, EITHER, FAILED = "ok", "likely", "either", "failed"
MAX_PATHS = 12


def known(*texts: str | None) -> bool:
    return all(text is not None and UNKNOWN not in text for text in texts)


def unknown() -> str:
    return UNKNOWN


class Outcome:
    """A command's status and output. Either may be a function, called only if the script depends on it."""

    def __init__(self, status: str | Text = LIKELY, output: str | Text = UNKNOWN) -> None:
        self._status, self._output = status, output

    def status(self) -> str:
        if not isinstance(self._status, str):
            self._status = self._status()
        return self._status

    def output(self) -> str:
        if not isinstance(self._output, str):
            self._output = self._output()
        return self._output


class State:
    """The dictionaries are replaced and never changed, so that paths can share them."""

    def __init__(self, cwd: str | None) -> None:
        self.cwd = cwd
        self.folders: tuple[str | None, ...] = ()  # pushd's stack
        self.variables: dict[str, tuple[str, ...]] = {}
        self.exported: frozenset[str] = frozenset()
        self.functions: dict[str, tuple[Script, Node]] = {}
        self.world: dict[tuple[str, ...], object] = {}  # what earlier commands changed outside the shell
        self.traps: tuple[str, ...] = ()
        self.stops_on_error = False
        self.leaving = ""  # break, continue, return or exit
        self.last = Outcome(OK, "")
        self.stdin: Text = unknown
        self.printed: tuple[Outcome, ...] = ()

    def copy(self) -> State:
        twin = State.__new__(State)
        twin.__dict__.update(self.__dict__)
        return twin

    def get(self, name: str) -> tuple[str, ...] | None:
        """A variable's items (one, unless it is an array), or None where nothing is known to have set it."""
        if name == "PWD":
            return (self.cwd or UNKNOWN,)
        if name in self.variables:
            return self.variables[name]
        return (os.environ[name],) if name in os.environ and name != "OLDPWD" else None

    def set(self, name: str, *items: str) -> None:
        self.variables = {**self.variables, name: items}

    def set_arguments(self, arguments: list[str]) -> None:
        self.set("@", *arguments)

    def remember(self, key: tuple[str, ...], value: object) -> None:
        self.world = {**self.world, key: value}

    def environment(self) -> dict[str, str]:
        """The variables that this script exported."""
        return {name: " ".join(self.variables[name]) for name in self.exported if self.variables.get(name)}

    def output(self) -> str:
        return "".join(outcome.output() for outcome in self.printed)


def absolute(cwd: str | None, path: str) -> str | None:
    """Where a path leads, or None where that cannot be told."""
    if not known(path) or "\0" in path or not (cwd or os.path.isabs(path)):
        return None
    return os.path.normpath(os.path.join(cwd or "/", path))


def is_device(path: str) -> bool:
    return path.startswith("/dev/") and not path.startswith("/dev/shm/")


def merged(states: list[State]) -> list[State]:
    """Join the paths that agree. Past MAX_PATHS, variables that differ become unknown."""
    kept: list[State] = []
    for state in states:
        for other in kept:
            same = (state.cwd, state.leaving, state.world) == (other.cwd, other.leaving, other.world)
            if same and (len(states) > MAX_PATHS or state.variables == other.variables):
                _absorb(other, state)
                break
        else:
            kept.append(state)
    # The ends are the paths on which everything, and nothing, succeeded.
    return kept if len(kept) <= MAX_PATHS else kept[: MAX_PATHS // 2] + kept[-MAX_PATHS // 2 :]


def _absorb(state: State, other: State) -> None:
    ours, theirs = state.variables, other.variables
    if ours != theirs:
        state.variables = {
            name: ours[name] if ours.get(name) == theirs.get(name) else (UNKNOWN,) for name in ours | theirs
        }
    state.exported |= other.exported
    state.traps = tuple(dict.fromkeys(state.traps + other.traps))
    state.functions = other.functions | state.functions
    if state.last is not other.last:
        state.last = Outcome(EITHER)
    if state.printed != other.printed:
        state.printed = (Outcome(),)
