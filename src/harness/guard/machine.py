"""The world outside the shell: hands each program and each written file to the module that understands it."""

from __future__ import annotations

import os

from harness.guard import files
from harness.guard.git.checkout import Checkout, inside, upwards
from harness.guard.limits import MAX_BYTES
from harness.guard.options import Options
from harness.guard.shell import programs
from harness.guard.shell.state import EITHER, UNKNOWN, Outcome, State
from harness.guard.shell.walker import Walker
from harness.guard.shell.wrappers import unwrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harness.guard.effects import Effects
    from harness.guard.shell.command import Command
    from harness.guard.shell.state import Text

_FORGES = ("gh", "glab", "curl")


class Computer:
    def __init__(self, effects: Effects, text: str) -> None:
        self.effects = effects
        self.text = text  # the whole script
        self.disturbed = False  # a program has run that may have changed any file
        self.listed = False  # the script uses git's list of changed files
        self._checkouts = {effects.home.root: effects.home} if effects.home else dict[str, Checkout]()

    def checkout(self, path: str | None, state: State) -> Checkout | None:
        """The working tree around a path, counting those that the script itself makes."""
        for folder in upwards(path) if path else ():
            if ("checkout", folder) in state.world:
                made = state.world["checkout", folder]
                return made if isinstance(made, Checkout) else None
            if found := self._checkouts.get(folder) or Checkout.at(folder):
                self._checkouts[folder] = found
                return found
        return None

    def see(self, command: Command, state: State) -> None:
        if not unwrap(command.argv):
            self.effects.commands.append(command)
        if not command.name.startswith("git"):  # git's own are matched where it acts, aliases expanded
            self.match_rules(command, self.checkout(command.cwd, state) if command.cwd else self.effects.home)

    def match_rules(self, command: Command, checkout: Checkout | None) -> None:
        if (policy := self.effects.policy(checkout)) and policy.rules:
            from harness.guard.rules import matches

            for rule in policy.rules:
                if matches(rule["command"], command):
                    fact = f"break this repository's rule against `{rule['command']}`"
                    self.effects.flag("rule", checkout, command, fact, rule["message"])

    def run(self, command: Command, state: State, walker: Walker) -> Outcome:
        if command.name.startswith("git"):
            from harness.guard.git import dispatch

            return dispatch.run(self, command, state, walker)
        if command.name in _FORGES:
            from harness.guard import forge

            if outcome := forge.run(self, command, state):
                return outcome
        if command.name in ("claude", "harness", "pre-commit", "prek", "lefthook", "husky"):
            from harness.guard import switches

            switches.run(self, command, state)
        if command.name == "patch" and Options(command.argv[1:], "R|reverse p=").has("reverse"):
            from harness.guard.git import discards

            discards.reversed_patch(self, command, self.checkout(command.cwd, state), state)
        touched = files.touched(command)
        for word, how in touched:
            if (path := command.path(word)) and not path.startswith("/dev/"):
                self.write(command, path, how, state, self._incoming(command, state))
        if command.name == "rm" and len(touched) > 1:
            self._emptied(command, [word for word, _ in touched], state)
        outcome = programs.run(walker, command, state)
        self.disturbed |= bool(touched) or outcome is None
        return outcome or (Outcome() if touched else Outcome(EITHER))

    def _emptied(self, command: Command, words: list[str], state: State) -> None:
        """`rm -rf *` at the top is as good as deleting the working tree."""
        tree = self.checkout(command.cwd, state)
        if tree and "*" in self.text and os.path.isdir(tree.root):
            paths = {os.path.realpath(path) for path in map(command.path, words) if path}
            if all(os.path.realpath(entry) in paths for entry in os.scandir(tree.root) if entry.name[0] != "."):
                from harness.guard.git import discards

                discards.deleted(self, command, tree.root, tree, state)

    def _incoming(self, command: Command, state: State) -> Text | None:
        """What a program puts in the file that it writes, where that can be told."""
        if command.name == "tee" and "-a" not in command.argv:
            return command.stdin
        if command.name in ("cp", "mv") and len(command.argv) > 2 and (source := command.path(command.argv[-2])):
            before = state.copy()
            return lambda: self.read(source, before)
        return None

    def redirect(self, path: str, content: Outcome, appends: bool, state: State) -> None:
        before = state.copy()
        last = self.effects.commands[-1] if self.effects.commands else None
        if last and last.name == "git" and not appends:
            from harness.guard.git import discards

            discards.overwritten(self, last, path, state)
        self.disturbed = True
        text = Outcome(output=lambda: (self.read(path, before) if appends else "") + content.output())
        self.write(f"> {path}", path, files.CHANGE, state, text.output)

    def write(self, subject: object, path: str, how: str, state: State, content: Text | None) -> None:
        from harness.guard import protected

        self.effects.writes.append(path)
        protected.judge(self, subject, path, how, state, content)
        if how in (files.DELETE, files.MOVE):
            state.remember(("file", path), None)
        elif how in (files.CHANGE, files.FOLDER):
            state.remember(("file", path), content or UNKNOWN)

    def read(self, path: str, state: State) -> str:
        if ("file", path) in state.world:
            content = state.world["file", path]
            return str(content() if callable(content) else content or "")
        try:
            if not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
                return UNKNOWN
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.read()
        except OSError:
            return UNKNOWN

    def exists(self, path: str, state: State) -> bool | None:
        if ("file", path) in state.world:
            return state.world["file", path] is not None
        if os.path.exists(path):
            return True
        for (kind, place, *_), made in state.world.items():
            if (kind == "checkout" and inside(path, place)) or (kind == "file" and made and inside(place, path)):
                return True
        return None if self.disturbed else False
