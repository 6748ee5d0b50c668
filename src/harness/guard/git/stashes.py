"""Stashes: dropping one loses work, unless what it holds is in the working tree."""

from __future__ import annotations

import os

from harness.guard.git import changes, queries
from harness.guard.git.call import Call
from harness.guard.git.changes import EDITED, EVERYTHING, STAGED, TRACKED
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
        changes.note(call.view, "stash", kinds, specs(call, words, options) if action == "push" else ())
        return None
    if action == "branch" and words:
        call.view.switch(words.pop(0))
    index = _index("".join(words[:1]))
    made = len(changes.replay(call.view)[1]) if changes.steps(call.view) else 0
    if index is not None and index >= made:
        _spend(call, index - made, action)
    else:
        changes.note(call.view, "apply" if action == "apply" else "pop", frozenset())
    return None


def reflog(call: Call) -> Outcome:
    words = call.options("expire= expire-unreachable=").operands
    if words[:1] in (["delete"], ["expire"]) and "-n" not in call.args and "--dry-run" not in call.args:
        if "--all" in call.args and {"--expire=now", "--expire=all"} & set(call.args):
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


def _spend(call: Call, index: int, action: str) -> None:
    for commit in _older(call)[index : index + 1]:
        call.state.remember(("stash", call.checkout.common, commit), "applied" if action == "apply" else "gone")
        if action != "drop":
            names = call.checkout.ask("diff-tree", "-r", "-z", "--name-only", f"{commit}^", commit).split("\0")
            changes.note(call.view, "edit", frozenset({EDITED}), tuple(filter(None, names)))


def drop(call: Call, name: str | None) -> None:
    """Drop one stash, or with None all of them."""
    if not call.policy:
        return
    work, made = changes.replay(call.view) if changes.steps(call.view) else ({}, [])
    index = None if name is None else _index(name)
    entries = [*reversed(made), *_older(call)]
    lost: list[str] = []
    for entry in entries if index is None else entries[index : index + 1]:
        lost += _only_in(call, entry) if isinstance(entry, str) else [path for path in entry if not work.get(path)]
    if lost:
        call.flag("stash", f"throw away stashed work in {listed(sorted(set(lost)))}")
    if index is not None and index >= len(made):
        _spend(call, index - len(made), "drop")
    else:
        changes.note(call.view, "drop", frozenset())


def _only_in(call: Call, commit: str) -> list[str]:
    """The files whose stashed change is not in the working tree. By lines, as a conflict may have moved them."""
    if call.view.noted("stash", call.checkout.common, commit) == "applied":
        return []
    named = any(key[0] == "ref" and value in ("stash", "stash@{0}") for key, value in call.state.world.items())
    if named or call.checkout.ask("for-each-ref", "--contains", commit, "refs/heads", "refs/tags"):
        return []
    ask = ("diff-tree", "-r", "-U0", "--root", "--no-renames", "--no-commit-id")
    patch = call.checkout.ask(*ask, f"{commit}^", commit) + "\n" + call.checkout.ask(*ask, f"{commit}^3")
    lost = []
    for section in f"\n{patch}".split("\ndiff --git ")[1:]:
        header, _, body = section.partition("\n@@")
        first = header.partition("\n")[0]
        path = first[len(first) // 2 + 3 :]
        present = set(call.computer.read(os.path.join(call.checkout.root, path), call.state).splitlines())
        added, removed = ({line[1:] for line in body.splitlines() if line[:1] == sign} for sign in "+-")
        if "\nBinary files" in header or (added - present if added else (removed - {""}) & present):
            lost.append(path)
    return lost
