"""The world outside the shell: hands each program and each written file to the module that understands it."""

from __future__ import annotations

import os

from harness.guard import files, links, unlisted
from harness.guard.git.checkout import Checkout, inside, upwards
from harness.guard.limits import MAX_BYTES
from harness.guard.options import Options
from harness.guard.shell import calls, programs
from harness.guard.shell.state import EITHER, UNKNOWN, Outcome, State
from harness.guard.shell.walker import Walker
from harness.guard.shell.wrappers import unwrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harness.guard.effects import Effects
    from harness.guard.shell.command import Command
    from harness.guard.shell.state import Text

_FORGES = ("gh", "glab", "curl")


def _is_git(command: Command) -> bool:
    return command.name in ("git", "hub") or command.name.startswith("git-")


def _run_inside(wrapper: Command, argv: list[str], state: State, walker: Walker) -> Outcome:
    own_words = wrapper.argv[1 : -len(argv)]
    env = wrapper.env | dict(word.split("=", 1) for word in own_words if "=" in word and word[0] != "-")
    # A working tree among the wrapper's own words is most likely where it runs the command.
    trees = [path for path in map(wrapper.path, own_words) if path and os.path.exists(f"{path}/.git")]

    def body(states: list[State]) -> list[State]:
        states[0].cwd = trees[-1] if trees else wrapper.cwd
        return calls.call(walker, argv, states[0], env)

    return walker.captured(state, body)


class Computer:
    def __init__(self, effects: Effects, text: str) -> None:
        self.effects = effects
        self.text = text  # the whole script
        self.disturbed = False  # a program has run that may have changed any file
        self.listed = False  # the script uses git's list of changed files
        self._checkouts = {effects.home.root: effects.home} if effects.home else dict[str, Checkout]()

    def checkout(self, path: str | None, state: State) -> Checkout | None:
        """The working tree around a path, counting those that the script itself makes."""
        for folder in upwards(links.followed(path, state)) if path else ():
            if ("checkout", folder) in state.world:
                made = state.world["checkout", folder]
                return made if isinstance(made, Checkout) else None
            if found := self._checkouts.get(folder) or Checkout.at(folder):
                self._checkouts[folder] = found
                return found
        return None

    def trees(self, checkout: Checkout, state: State) -> list[Checkout]:
        """A repository's working trees, with those that the script makes and without those that it removes."""
        made = [tree for tree in state.world.values() if isinstance(tree, Checkout) and tree.common == checkout.common]
        return [tree for tree in checkout.siblings() if ("checkout", tree.root) not in state.world] + made

    def trees_in(self, folder: str, state: State) -> list[Checkout]:
        """The working trees that would go with a folder, of the repositories that the script is known to touch."""
        places = [folder, *map(os.path.realpath, links.moved_into(folder, state))]
        nearby = filter(None, [self.checkout(folder, state), self.checkout(state.cwd, state), self.effects.home])
        trees = {tree.root: tree for each in nearby for tree in (each, *self.trees(each, state))}
        return [tree for root, tree in trees.items() if any(inside(root, place) for place in places)]

    def see(self, command: Command, state: State) -> None:
        if not unwrap(command.argv):
            self.effects.commands.append(command)
        if not _is_git(command):  # git's own are matched where it acts, aliases expanded
            self.match_rules(command, self.checkout(command.cwd, state) if command.cwd else self.effects.home)

    def match_rules(self, command: Command, checkout: Checkout | None) -> None:
        if (policy := self.effects.policy(checkout)) and policy.rules:
            from harness.guard.rules import matches

            for rule in policy.rules:
                if matches(rule["command"], command):
                    fact = f"break this repository's rule against `{rule['command']}`"
                    self.effects.flag("rule", checkout, command, fact, rule["message"])

    def run(self, command: Command, state: State, walker: Walker) -> Outcome:
        if _is_git(command):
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

        def is_folder(path: str) -> bool:
            return self.is_folder(path, state)

        touched, renamed = files.touched(command, is_folder), files.renamed(command, is_folder)
        for word, how in touched:
            if (path := command.path(word)) and not path.startswith("/dev/"):
                self.write(command, path, how, state, self._incoming(command, state))
        for source, target in renamed:
            self._rename(command, source, target, state)
        if command.name == "rm" and "*" in self.text:
            self._emptied(command, [word for word, _ in touched], state)
        outcome = programs.run(walker, command, state)
        if outcome is None and not touched:
            outcome = self._follow_unlisted(command, state, walker)
            self.disturbed = True
        self.disturbed |= bool(touched)
        return outcome or (Outcome() if touched else Outcome(EITHER))

    def _follow_unlisted(self, command: Command, state: State, walker: Walker) -> Outcome | None:
        """An unknown program may be a wrapper. None where nothing suggests that it is."""
        policy = self.effects.policy(self.checkout(command.cwd, state))
        ruled = [rule["command"].split()[0] for rule in policy.rules] if policy else []
        outcomes = [_run_inside(command, argv, state, walker) for argv in unlisted.commands(command.argv, ruled)]
        return outcomes[-1] if outcomes else None

    def _rename(self, command: Command, source: str, target: str, state: State) -> None:
        from harness.guard.git import discards

        if command.name == "ln":
            links.note(state, links.LINK, target, source)
            return
        discards.moved(self, source, target, state)
        if os.path.isdir(links.followed(source, state)):
            links.note(state, links.MOVED, target, source)

    def _emptied(self, command: Command, words: list[str], state: State) -> None:
        """`rm -rf *` at the top is as good as deleting the working tree."""
        from harness.guard.git import discards

        paths = {os.path.realpath(path) for path in map(command.path, words) if path}
        for folder in {os.path.dirname(path) for path in paths}:
            tree = self.checkout(folder, state)
            if tree and tree.root == folder and os.path.isdir(folder):
                shown = [os.path.realpath(entry) for entry in os.scandir(folder) if entry.name[0] != "."]
                if shown and paths.issuperset(shown):
                    discards.lose_tree(self, command, tree, state)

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
        if how in (files.DELETE, files.MOVE) and links.is_link(path, state):
            state.remember((links.LINK, path), None)
        else:
            protected.judge(self, subject, links.followed(path, state), how, state, content)
        if how in (files.DELETE, files.MOVE):
            state.remember(("file", path), None)
        elif how == files.FOLDER:
            state.remember(("file", path), files.FOLDER)
        elif how == files.CHANGE:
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

    def is_folder(self, path: str, state: State) -> bool:
        is_made = state.world.get(("file", path)) == files.FOLDER
        return is_made or os.path.isdir(links.followed(path, state)) or bool(links.moved_into(path, state))

    def exists(self, path: str, state: State) -> bool | None:
        if ("file", path) in state.world:
            return state.world["file", path] is not None
        if os.path.exists(links.followed(path, state)):
            return True
        for (kind, place, *_), made in state.world.items():
            if (kind == "checkout" and inside(path, place)) or (kind == "file" and made and inside(place, path)):
                return True
        return None if self.disturbed else False
