"""The uncommitted work in a working tree, as the script's earlier commands would leave it.

Those commands are noted as steps, and replayed over `git status` only when something might be lost. What the
script itself writes is not counted: running it again brings that back.
"""

from __future__ import annotations

import os

from harness.guard.git.view import View
from harness.guard.shell.state import UNKNOWN, known

STAGED, EDITED, UNTRACKED, NEW = "staged", "edited", "untracked", "new"
TRACKED = frozenset({STAGED, EDITED})
EVERYTHING = frozenset({STAGED, EDITED, UNTRACKED})
Work = dict[str, frozenset[str]]
Step = tuple[str, frozenset[str], tuple[str, ...]]  # what is done, to which kinds of change, under which pathspecs


def pathspecs(root: str, cwd: str, words: list[str]) -> tuple[str, ...]:
    """Pathspecs from the top of the tree. One that excludes begins with `!`."""
    found = []
    for word in words:
        magic = ""
        if word.startswith(":("):
            magic, _, word = word[2:].partition(")")
        elif word.startswith(":"):
            rest = word[1:].lstrip("/!^")
            magic, word = word[1 : len(word) - len(rest)], rest
        base = root if "/" in magic or "top" in magic else os.path.realpath(cwd)
        path = os.path.join(base, word)
        path = os.path.realpath(path) if os.path.isabs(word) and "\0" not in word else path
        excludes = "!" in magic or "^" in magic or "exclude" in magic
        found.append("!" * excludes + (os.path.relpath(path, root) if known(word) else UNKNOWN))
    return tuple(found)


def selects(specs: tuple[str, ...], path: str) -> bool:
    def matches(spec: str) -> bool:
        if spec in (".", UNKNOWN, path) or path.startswith(f"{spec}/"):
            return True
        if not any(character in spec for character in "*?["):
            return False
        from fnmatch import fnmatchcase

        return fnmatchcase(path, spec) or fnmatchcase(path, spec.replace("**/", ""))

    wanted = [spec for spec in specs if not spec.startswith("!")] or ["."]
    return any(map(matches, wanted)) and not any(matches(spec[1:]) for spec in specs if spec.startswith("!"))


def note(view: View, action: str, kinds: frozenset[str], specs: tuple[str, ...] = ()) -> None:
    view.state.remember(("changes", view.checkout.private), (*steps(view), (action, kinds, specs)))


def steps(view: View) -> tuple[Step, ...]:
    noted = view.state.world.get(("changes", view.checkout.private))
    return noted if isinstance(noted, tuple) else ()


def at_risk(view: View, kinds: frozenset[str], specs: tuple[str, ...] = ()) -> list[str]:
    return sorted(path for path, has in replay(view)[0].items() if has & kinds and selects(specs, path))


def replay(view: View) -> tuple[Work, list[Work]]:
    """The work in the tree, and in each stash that the script made, the newest last."""
    work, stashes = _on_disk(view), list[Work]()
    for action, kinds, specs in steps(view):
        chosen = {path: has for path, has in work.items() if has & kinds and selects(specs, path)}
        if action in ("apply", "pop", "drop"):
            top = stashes[-1] if stashes else {}
            work |= (
                {}
                if action == "drop"
                else {path: has - {STAGED} | {EDITED} if has & TRACKED else has for path, has in top.items()}
            )
            stashes = stashes if action == "apply" else stashes[:-1]
            continue
        if action == "edit":
            chosen = dict.fromkeys(specs, kinds)
        elif action == "stash" and chosen:
            stashes.append(chosen)
        work |= {path: _after(action, kinds, has) for path, has in chosen.items()}
    return work, stashes


def _after(action: str, kinds: frozenset[str], has: frozenset[str]) -> frozenset[str]:
    if action == "add":
        return frozenset({STAGED, NEW} if has & {UNTRACKED, NEW} else {STAGED})
    if action == "edit":
        return kinds
    if action == "unstage":
        return frozenset({UNTRACKED if NEW in has else EDITED})
    return has - kinds - {NEW}


def _on_disk(view: View) -> Work:
    if not os.path.isdir(view.checkout.private):
        return {}
    listing = view.checkout.ask("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
    work = {}
    # A deleted file holds nothing to lose, and git can make a conflict again.
    for entry in filter(None, listing.split("\0")):
        index, tree, path = entry[0], entry[1], entry[3:]
        marks = {UNTRACKED: index == "?", STAGED: index in "MAT", EDITED: tree in "MAT", NEW: index == "A"}
        if "U" not in entry[:2] and entry[:2] != "AA":
            work[path] = frozenset(kind for kind, holds in marks.items() if holds)
    return work
