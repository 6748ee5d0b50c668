"""Commands that make and remove working trees."""

from __future__ import annotations

import os

from harness.guard.git import branches, changes, discards, queries
from harness.guard.git.call import Call
from harness.guard.git.checkout import Checkout
from harness.guard.git.view import View
from harness.guard.options import Options
from harness.guard.shell.state import FAILED, Outcome, State, absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harness.guard.machine import Computer


def worktree(call: Call) -> Outcome | None:
    options = call.options("f|force b= B= d|detach reason= expire= no-track")
    match options.operands:
        case ["add", folder, *start]:
            return _add(call, options, folder, "".join(start[:1]))
        case ["remove", folder]:
            _remove(call, folder, options.has("force"))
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
        call.computer.effects.writes.append(path)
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


def _remove(call: Call, folder: str, forced: bool) -> None:
    path = absolute(call.cwd, folder)
    for tree in call.checkout.siblings():
        is_meant = tree.root == os.path.realpath(path) or tree.root.endswith(f"/{folder}") if path else True
        if is_meant and tree.private != tree.common:
            call.computer.effects.mutated_trees.append(tree.root)
            if forced and call.policy:
                lost = changes.at_risk(View(tree, call.state), changes.EVERYTHING)
                discards.report(call.computer, call.command, tree, call.command.cwd, lost)
            call.state.remember(("checkout", tree.root), None)


def create(computer: Computer, words: list[str], cwd: str | None, state: State) -> Outcome:
    """`git init` and `git clone`."""
    options = Options(
        words[1:], "b|branch|initial-branch= o|origin= c|config= depth= template= reference= filter= j= u="
    )
    url = options.operands[0] if words[0] == "clone" and options.operands else ""
    default = os.path.basename(url.rstrip("/")).removesuffix(".git") or "."
    path = absolute(cwd, [*options.operands[bool(url) :], default][0])
    if not path or Checkout.at(path):
        return Outcome()
    computer.effects.writes.append(path)
    state.remember(("checkout", os.path.realpath(path)), None)
    state.remember(("file", path), "folder")
    home = computer.effects.home
    if url and home and (policy := computer.effects.policy(home)):
        sources = [home.root, home.common, *(value for key, value in home.settings() if key.endswith(".url"))]
        place = absolute(cwd, url.removeprefix("file://"))
        if url in sources or (place and os.path.realpath(place) in sources):
            made = _made(path, home.common, state)
            state.remember(("scratch", made.private), ("push",))
            View(made, state).switch(options.value("initial-branch") or policy.branch)
    return Outcome()
