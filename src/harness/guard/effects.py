"""What a tool call would do."""

from __future__ import annotations

from harness.guard import files
from harness.guard.options import Options
from harness.guard.shell.command import Command
from harness.guard.shell.state import EITHER, Outcome, State, absolute
from harness.guard.shell.walker import Machine, Walker
from harness.guard.shell.wrappers import unwrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MUTATING = "add am apply checkout cherry-pick clean commit merge mv pull rebase reset restore revert rm stash switch"


class Effects(Machine):
    def __init__(self) -> None:
        self.commands: list[Command] = []  # every simple command that would run, after wrappers
        self.writes: list[str] = []  # absolute paths that would be created, changed or deleted
        self.mutated_trees: list[str] = []  # folders whose work tree, index or HEAD git would change

    def see(self, command: Command) -> None:
        if not unwrap(command.argv):
            self.commands.append(command)

    def run(self, command: Command, state: State, walker: Walker) -> Outcome:
        self.writes += [path for word, _ in files.touched(command) if (path := command.path(word))]
        if command.name == "git":
            options = Options(command.argv[1:], "C= c=", ordered=True)
            if set(options.operands[:1]) & set(_MUTATING.split()) and (tree := command.path(options.value("C") or ".")):
                self.mutated_trees.append(tree)
        return Outcome(EITHER)

    def redirect(self, path: str, content: Outcome, appends: bool, state: State) -> None:
        self.writes.append(path)


def of_tool_call(event: dict[str, Any]) -> Effects:
    effects, given, cwd = Effects(), event.get("tool_input") or {}, event.get("cwd")
    if isinstance(command := given.get("command"), str):
        Walker(effects).source(command, [State(cwd)])
    elif path := absolute(cwd, given.get("file_path") or given.get("notebook_path") or "\0"):
        effects.writes.append(path)
    return effects
