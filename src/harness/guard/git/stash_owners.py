"""Which working tree a stash entry was made in.

git records only the branch and the time, so this asks each tree's own log where it stood then.
"""

from __future__ import annotations

import os

from harness.guard.checkout import Checkout

_SWITCH = "checkout: moving from "


def other_than(checkout: Checkout, stash: str) -> Checkout | None:
    """The tree that made an entry, unless that may be this one or is gone."""
    others = [tree for tree in checkout.siblings() if tree.private != checkout.private]
    if not others:
        return None
    facts = checkout.ask("log", "-1", "--no-show-signature", "--format=%ct%n%P%n%s", stash, "--")
    when, parents, subject = facts.split("\n", 2)
    # The subject is "WIP on BRANCH: ..." or "On BRANCH: ...". A log names a detached HEAD by its commit.
    branch = subject.partition(":")[0].removeprefix("WIP on ").removeprefix("On ")
    place = parents.split()[0] if branch == "(no branch)" else branch
    if place in _places(checkout, int(when)):
        return None
    return next((tree for tree in others if place in _places(tree, int(when))), None)


def _places(tree: Checkout, when: int) -> set[str]:
    """What a tree had checked out during one second."""
    if not os.path.isdir(tree.private):
        return set()
    log = tree.ask("log", "--walk-reflogs", "--date=unix", "--no-show-signature", "--format=%gd %gs", "HEAD", "--")
    places = {tree.branch() or tree.rebased_branch() or tree.commit("HEAD")}
    for line in log.splitlines():  # the newest first
        selector, _, message = line.partition(" ")
        at = int(selector.rpartition("{")[2].rstrip("}"))
        if at < when:
            break
        if message.startswith(_SWITCH):
            left = message.removeprefix(_SWITCH).partition(" to ")[0]
            places = places | {left} if at == when else {left}
    else:
        # A linked tree whose whole log is later did not exist yet.
        if log and at > when and tree.private != tree.common:
            return set()
    return places
