"""Stashes: dropping one loses work, unless what it holds is in the working tree.

All working trees share one list, so the entry on top may be somebody else's.
"""

from __future__ import annotations

import os

from harness.guard.checkout import Checkout, inside
from harness.guard.git import changes, queries, stash_owners
from harness.guard.git.call import Call
from harness.guard.git.changes import EDITED, EVERYTHING, STAGED, TRACKED, UNTRACKED
from harness.guard.git.discards import specs
from harness.guard.hazards import listed
from harness.guard.shell.state import EITHER, Outcome, known

_ACTIONS = ("push", "save", "pop", "apply", "drop", "clear", "branch", "list", "show", "create", "store")


def stash(call: Call) -> Outcome | None:
    options = call.options("m|message= u|include-untracked a|all k|keep-index S|staged p|patch pathspec-from-file=")
    named = call.args[:1] and call.args[0] in _ACTIONS
    action, *words = options.operands if named else ["push", *options.operands]
    if action in ("list", "show", "create", "store"):
        return queries.answer(call) if action == "list" else Outcome(EITHER)
    if action in ("drop", "clear"):
        drop(call, None if action == "clear" else "".join(words[:1]))
        return None
    call.mutates()
    if action in ("push", "save"):
        kinds = EVERYTHING if options.has("include-untracked", "all") else TRACKED
        kinds = (
            frozenset({STAGED}) if options.has("staged") else kinds - {STAGED} if options.has("keep-index") else kinds
        )
        paths = specs(call, words, options) if action == "push" else ()
        changes.note(call.view, "stash own edits" if _has_edited(call, kinds, paths) else "stash", kinds, paths)
        return None
    if action == "branch" and words:
        call.view.switch(words.pop(0))
    index = _index("".join(words[:1]))
    if index is None:
        return None
    made = len(changes.Replay(call.view).stashes)
    if index < made:
        changes.note(call.view, "apply" if action == "apply" else "pop", specs=(str(index),))
        return None
    for commit in _older(call)[index - made :][:1]:
        if action != "apply" and call.policy and (owner := stash_owners.other_than(call.checkout, commit)):
            fact = f"take a stash entry that was made in another working tree, {owner.root}"
            call.flag("foreign stash", fact, f"git stash apply {commit[:12]}")
        _bring_back(call, commit)
        call.state.remember(("stash", call.checkout.common, commit), "applied" if action == "apply" else "gone")
    return None


def _has_edited(call: Call, kinds: frozenset[str], paths: tuple[str, ...]) -> bool:
    """Whether the script wrote a file that this stash would save."""
    root = call.checkout.root
    written = [key[1] for key in call.state.world if key[0] == "file" and inside(key[1], root)]
    names = [name for name in (os.path.relpath(path, root) for path in written) if changes.selects(paths, name)]
    if not names:
        return False
    if UNTRACKED in kinds:
        return len(call.checkout.ask("check-ignore", "--", *names).splitlines()) < len(names)
    was_added = any(step[1] == "add" for step in changes.steps(call.view))
    return was_added or bool(call.checkout.ask("ls-files", "--", *names))


def reflog(call: Call) -> Outcome:
    words = call.options("expire= expire-unreachable=").operands
    if words[:1] in (["delete"], ["expire"], ["drop"]) and "-n" not in call.args and "--dry-run" not in call.args:
        if "--all" in call.args and {"--expire=now", "--expire=all", "drop"} & set(call.args):
            drop(call, None)
        for name in (word for word in words[1:] if word.removeprefix("refs/").startswith("stash")):
            drop(call, name if words[0] == "delete" else None)
    return Outcome(EITHER)


def _index(name: str) -> int | None:
    digits = name.rpartition("{")[2].rstrip("}") if name not in ("", "stash") else "0"
    return int(digits[:6]) if digits.isdecimal() and known(name) else None


def _older(call: Call) -> list[str]:
    """The stashes on disk that the script has not yet taken off the list, the newest first."""
    found = call.checkout.ask("rev-list", "--walk-reflogs", "refs/stash", "--").split()
    return [commit for commit in found if call.view.noted("stash", call.checkout.common, commit) != "gone"]


def _bring_back(call: Call, commit: str) -> None:
    for kind, commits in ((EDITED, (f"{commit}^", commit)), (UNTRACKED, (f"{commit}^3",))):
        names = call.checkout.ask("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", *commits)
        changes.note(call.view, "edit", frozenset({kind}), tuple(filter(None, names.split("\0"))))


def drop(call: Call, name: str | None) -> None:
    """Drop one stash, or with None all of them."""
    if not call.policy:
        return
    replay = changes.Replay(call.view)
    index = None if name is None else _index(name)
    stack: list[changes.Work | str] = [*replay.stashes, *_older(call)]
    entries = list(enumerate(stack))
    doomed = entries if index is None else entries[index : index + 1]
    lost: list[str] = []
    for at, entry in reversed(doomed):
        if not isinstance(entry, str):
            lost += [path for path, has in entry.items() if has & EVERYTHING and not replay.is_in_a_tree(path)]
            changes.note(call.view, "drop", specs=(str(at),))
            continue
        # Somebody else's work is back only once it is in their own tree.
        owner = stash_owners.other_than(call.checkout, entry)
        if owner or call.view.noted("stash", call.checkout.common, entry) != "applied":
            names = _only_in(call, entry, owner or call.checkout)
            if names and owner:
                fact = f"throw away a stash entry that was made in another working tree, {owner.root}"
                call.flag("foreign stash", fact, f"git stash apply {entry[:12]}")
            lost += names
        call.state.remember(("stash", call.checkout.common, entry), "gone")
    if lost:
        call.flag("stash", f"throw away stashed work in {listed(sorted(set(lost)))}")


def _only_in(call: Call, commit: str, tree: Checkout) -> list[str]:
    """The files whose stashed change is not in a working tree. By lines, as a conflict may have moved them."""
    named = any(key[0] == "ref" and value in ("stash", "stash@{0}") for key, value in call.state.world.items())
    holders = call.checkout.ask("for-each-ref", "--format=%(refname)", "--contains", commit, "refs/heads", "refs/tags")
    if named or any(call.view.noted("ref", tree.common, ref) is None for ref in holders.split()):
        return []
    ask = ("diff-tree", "-r", "-U0", "--root", "--no-renames", "--no-commit-id")
    patch = call.checkout.ask(*ask, f"{commit}^", commit) + "\n" + call.checkout.ask(*ask, f"{commit}^3")
    lost = []
    for section in f"\n{patch}".split("\ndiff --git ")[1:]:
        header, _, body = section.partition("\n@@")
        first = header.partition("\n")[0]
        path = first[len(first) // 2 + 3 :]
        present = set(call.scene.read(os.path.join(tree.root, path), call.state).splitlines())
        added, removed = ({line[1:] for line in body.splitlines() if line[:1] == sign} for sign in "+-")
        if "\nBinary files" in header or (added - present if added else (removed - {""}) & present):
            lost.append(path)
    return lost
