"""The world outside the shell: hands each program and each written file to the module that understands it."""

from __future__ import annotations

import os

from harness.guard import files, links, unlisted
from harness.guard.git import discards, dispatch
from harness.guard.options import Options
from harness.guard.scene import Scene
from harness.guard.shell import calls, programs
from harness.guard.shell.command import Command
from harness.guard.shell.state import EITHER, UNKNOWN, Outcome, State, Text, is_device
from harness.guard.shell.walker import Runner, Walker
from harness.guard.shell.wrappers import unwrap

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


class Computer(Scene, Runner):
    def see(self, command: Command, state: State) -> None:
        if not unwrap(command.argv):
            self.effects.commands.append(command)
        if not _is_git(command):  # git's own are matched where it acts, aliases expanded
            self.match_rules(command, self.checkout(command.cwd, state) if command.cwd else self.effects.home)

    def run(self, command: Command, state: State, walker: Walker) -> Outcome:
        if _is_git(command):
            return dispatch.run(self, command, state, walker)
        if command.name in _FORGES:
            from harness.guard import forge  # noqa: PLC0415 - seldom needed

            if outcome := forge.run(self, command, state):
                return outcome
        if command.name in ("claude", "harness", "pre-commit", "prek", "lefthook", "husky"):
            from harness.guard import switches  # noqa: PLC0415 - seldom needed

            switches.run(self, command, state)
        if command.name == "patch" and Options(command.argv[1:], "R|reverse p=").has("reverse"):
            discards.reversed_patch(self, command, self.checkout(command.cwd, state), state)

        def is_folder(path: str) -> bool:
            return self.is_folder(path, state)

        touched, renamed = files.touched(command, is_folder), files.renamed(command, is_folder)
        for word, how in touched:
            if (path := command.path(word)) and not is_device(path):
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
        if command.name == "ln":
            links.note(state, links.LINK, target, source)
            return
        discards.moved(self, source, target, state)
        if os.path.isdir(links.followed(source, state)):
            links.note(state, links.MOVED, target, source)

    def _emptied(self, command: Command, words: list[str], state: State) -> None:
        """`rm -rf *` at the top is as good as deleting the working tree."""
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
            discards.overwritten(self, last, path, state)
        self.disturbed = True
        text = Outcome(output=lambda: (self.read(path, before) if appends else "") + content.output())
        self.write(f"> {path}", path, files.CHANGE, state, text.output)

    def write(self, subject: object, path: str, how: str, state: State, content: Text | None) -> None:
        from harness.guard import protected  # noqa: PLC0415 - most git commands do not need it

        self.effects.writes.append(path)
        if how in files.GONE and links.is_link(path, state):
            state.remember((links.LINK, path), None)
        else:
            protected.judge(self, subject, links.followed(path, state), how, state, content)
        if how in files.GONE:
            state.remember(("file", path), None)
        elif how == files.FOLDER:
            state.remember(("file", path), files.FOLDER)
        elif how == files.CHANGE:
            state.remember(("file", path), content or UNKNOWN)
