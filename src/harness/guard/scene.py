"""What a script would find outside the shell: the disk, under what its earlier commands did."""

from __future__ import annotations

import os

from harness.guard import files, links, rules
from harness.guard.checkout import Checkout, inside, upwards
from harness.guard.effects import Effects
from harness.guard.limits import MAX_BYTES
from harness.guard.shell.command import Command
from harness.guard.shell.state import UNKNOWN, State


class Scene:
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

    def match_rules(self, command: Command, checkout: Checkout | None) -> None:
        if policy := self.effects.policy(checkout):
            for rule in policy.rules:
                if rules.matches(rule["command"], command):
                    fact = f"break this repository's rule against `{rule['command']}`"
                    self.effects.flag("rule", checkout, command, fact, rule["message"])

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
