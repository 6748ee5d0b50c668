"""Follow a shell script with the guard's parser, and list the programs that it starts and the files that it opens."""

from __future__ import annotations

from dataclasses import dataclass, field

from harness.guard.effects import Effects
from harness.guard.machine import Computer
from harness.guard.shell import wrappers
from harness.guard.shell.command import Command
from harness.guard.shell.state import EITHER, UNKNOWN, Outcome, State, known
from harness.guard.shell.walker import Walker

# These only change how the command after them runs. Any other wrapper, such as `sudo` or `npx`, is itself judged.
TRANSPARENT = frozenset(
    {"builtin", "command", "env", "exec", "gtimeout", "nice", "nohup", "setsid", "stdbuf", "time", "timeout", "xargs"}
)
# Stands for file names that a search printed. Which they are is unknown, but not where they are.
_FOUND = f"./{UNKNOWN}\n"
_SEARCHES = ("find", "fd", "grep", "rg", "ls", "git")
_NARROWING = ("grep", "head", "tail", "sort", "uniq")


@dataclass
class Trace:
    effects: Effects
    seen: list[Command] = field(default_factory=list)  # every command, with wrappers and the shell's own
    programs: list[Command] = field(default_factory=list)
    opened: list[tuple[str, str | None, bool]] = field(default_factory=list)  # as in Flow


def follow(script: str, cwd: str, variables: dict[str, str]) -> Trace:
    state = State(cwd)
    for name, value in variables.items():
        state.set(name, value)
    state.exported = frozenset(name for name in variables if not name.startswith("GIT_"))
    trace = Trace(Effects(cwd))
    walker = Walker(_Tracer(trace, script))
    walker.program(script, state)
    trace.opened = walker.opened
    return trace


class _Tracer(Computer):
    def __init__(self, trace: Trace, text: str) -> None:
        super().__init__(trace.effects, text)
        self.trace = trace
        self._wrapper: list[str] = []  # the last one that was listed
        self._searched = ""  # where the `find` that is running began

    def see(self, command: Command, state: State) -> None:
        super().see(command, state)
        self.trace.seen.append(command)
        if command.name not in TRANSPARENT and wrappers.unwrap(command.argv) and not self._is_wrapped(command):
            self.trace.programs.append(command)
            self._wrapper = command.argv

    def run(self, command: Command, state: State, walker: Walker) -> Outcome:
        if self._is_wrapped(command):
            self._wrapper = []
        else:
            self.trace.programs.append(self._placed(command, state))
        if command.name == "find":
            starts = [word for word in command.argv[1:2] if word[:1] not in "-(!"]
            self._searched = starts[0] if starts else "."
        outcome = super().run(command, state, walker)
        if command.name == "find":
            self._searched = ""
        if _lists_files_here(command):
            return Outcome(outcome.status, lambda: outcome.output() if known(outcome.output()) else _FOUND)
        if command.name in _NARROWING and command.stdin() == _FOUND:
            return Outcome(EITHER, _FOUND)
        return outcome

    def _is_wrapped(self, command: Command) -> bool:
        size = len(command.argv)
        return len(self._wrapper) > size and self._wrapper[-size:] == command.argv

    def _placed(self, command: Command, state: State) -> Command:
        """The command, with the searched folder put before each unknown name that `find` or `xargs` hands to it."""
        if not command.fed or known(*command.argv):
            return command
        folder = self._searched or ("." if self._last_searched_here() else "")
        if not folder:
            return command
        argv = [f"{folder}/{word}" if word.startswith(UNKNOWN) else word for word in command.argv]
        return Command(argv, state, command.env)

    def _last_searched_here(self) -> bool:
        earlier = [each for each in self.trace.programs if each.name not in _NARROWING or _lists_files_here(each)]
        return bool(earlier) and _lists_files_here(earlier[-1])


def _lists_files_here(command: Command) -> bool:
    args = command.argv[1:]
    if command.name not in _SEARCHES or any(word.startswith(("/", "..", UNKNOWN)) for word in args):
        return False
    if command.name in ("find", "fd", "ls"):
        return True
    names_only = {"ls-files", "--name-only", "--files", "--files-with-matches"}
    return any(word in names_only or (word[:1] == "-" and word[1:].isalpha() and "l" in word) for word in args)
