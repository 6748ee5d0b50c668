"""Commands that make and remove working trees."""

from __future__ import annotations

import os

from harness.guard import links
from harness.guard.checkout import Checkout
from harness.guard.git import branches, discards, queries
from harness.guard.git.call import Call
from harness.guard.git.view import View
from harness.guard.options import Options
from harness.guard.scene import Scene
from harness.guard.shell.state import FAILED, Outcome, State, absolute


def worktree(call: Call) -> Outcome | None:
    options = call.options("f|force b= B= d|detach reason= expire= no-track")
    match options.operands:
        case ["add", folder, *start]:
            return _add(call, options, folder, "".join(start[:1]))
        case ["remove", folder]:
            _remove(call, folder, options.has("force"))
        case ["move", old, new]:
            _move(call, old, new)
        case ["list"]:
            return queries.answer(call)
    return None


def _add(call: Call, options: Options, folder: str, start: str) -> Outcome | None:
    new = options.value("b") or options.value("B")
    if new and options.has("b") and call.view.has_branch(new):
        return Outcome(FAILED)
    if not (new or start or options.has("detach")):
        start = os.path.basename(folder.rstrip("/"))
        new, start = (None, start) if call.view.has_branch(start) else (start, "")
    if new:
        branches.create(call, new, start or "HEAD", tracks=not options.has("no-track"))
    if path := absolute(call.cwd, folder):
        call.scene.effects.writes.append(path)
        view = View(_made(path, call.checkout.common, call.state), call.state)
        if options.has("detach"):
            view.switch("", call.view.resolve(start or "HEAD"))
        else:
            branches.enter(call, view, new or start)
    return None


def _made(path: str, common: str, state: State) -> Checkout:
    """A working tree that is not on disk yet, so its git directory is only a name."""
    root = os.path.realpath(path)
    made = Checkout(root, f"{root}/.git/planned", common)
    state.remember(("checkout", root), made)
    state.remember(("file", path), "folder")
    return made


def _named(call: Call, folder: str) -> list[Checkout]:
    """The linked trees that a word may mean: git takes a path or its end."""
    linked = [tree for tree in call.scene.trees(call.checkout, call.state) if tree.private != tree.common]
    if not (path := absolute(call.cwd, folder)):
        return linked
    place = os.path.realpath(links.followed(path, call.state))
    return [tree for tree in linked if tree.root == place or tree.root.endswith(f"/{folder}")]


def _move(call: Call, old: str, new: str) -> None:
    if target := absolute(call.cwd, new):
        for tree in _named(call, old):
            place = os.path.join(target, os.path.basename(tree.root)) if os.path.isdir(target) else target
            links.note(call.state, links.MOVED, place, tree.root)


def _remove(call: Call, folder: str, forced: bool) -> None:
    for tree in _named(call, folder):
        call.scene.effects.mutated_trees.append(tree.root)
        if forced:
            discards.lose_tree(call.scene, call.command, tree, call.state)
        # The trees inside it go too. git does not look at those that are ignored.
        for inner in call.scene.trees_in(tree.root, call.state):
            if inner.root != tree.root:
                discards.lose_tree(call.scene, call.command, inner, call.state)
        call.state.remember(("checkout", tree.root), None)


def create(scene: Scene, words: list[str], cwd: str | None, state: State) -> Outcome:
    """`git init` and `git clone`."""
    options = Options(
        words[1:], "b|branch|initial-branch= o|origin= c|config= depth= template= reference= filter= j= u="
    )
    url = options.operands[0] if words[0] == "clone" and options.operands else ""
    default = os.path.basename(url.rstrip("/")).removesuffix(".git") or "."
    folders = options.operands[1:] if url else options.operands
    path = absolute(cwd, folders[0] if folders else default)
    if not path or Checkout.at(path):
        return Outcome()
    scene.effects.writes.append(path)
    state.remember(("checkout", os.path.realpath(path)), None)
    state.remember(("file", path), "folder")
    home = scene.effects.home
    if url and home and (policy := scene.effects.policy(home)):
        sources = [home.root, home.common, *(value for key, value in home.settings() if key.endswith(".url"))]
        place = absolute(cwd, url.removeprefix("file://"))
        if url in sources or (place and os.path.realpath(place) in sources):
            made = _made(path, home.common, state)
            state.remember(("scratch", made.private), ("push",))
            View(made, state).switch(options.value("initial-branch") or policy.branch)
    return Outcome()
