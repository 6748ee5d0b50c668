"""The uncommitted work in a repository's working trees, as the script's earlier commands would leave it.

Those commands are noted as steps, and replayed over `git status` only when something might be lost. What the
script itself writes is not counted: running it again brings that back.
"""

from __future__ import annotations

import os
from fnmatch import fnmatchcase

from harness.guard.checkout import Checkout
from harness.guard.git.view import View
from harness.guard.shell.state import UNKNOWN, known

STAGED, EDITED, UNTRACKED, NEW = "staged", "edited", "untracked", "new"
DELETED = "deleted"  # nothing to lose, but enough for `git stash` to make an entry
TRACKED = frozenset({STAGED, EDITED})
EVERYTHING = frozenset({STAGED, EDITED, UNTRACKED})
_PATHS_PER_CALL = 2000
Work = dict[str, frozenset[str]]
# Where it is done, what is done, to which kinds of change, and the pathspecs or other operands.
Step = tuple[Checkout, str, frozenset[str], tuple[str, ...]]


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
        relative = os.path.relpath(path, root) if known(word) else UNKNOWN
        found.append(f"!{relative}" if excludes else relative)
    return tuple(found)


def selects(specs: tuple[str, ...], path: str) -> bool:
    def matches(spec: str) -> bool:
        if spec in (".", UNKNOWN, path) or path.startswith(f"{spec}/"):
            return True
        if not any(character in spec for character in "*?["):
            return False
        return fnmatchcase(path, spec) or fnmatchcase(path, spec.replace("**/", ""))

    wanted = [spec for spec in specs if not spec.startswith("!")] or ["."]
    return any(map(matches, wanted)) and not any(matches(spec[1:]) for spec in specs if spec.startswith("!"))


def note(view: View, action: str, kinds: frozenset[str] = frozenset(), specs: tuple[str, ...] = ()) -> None:
    # One list for the whole repository, since a stash or a move takes work from one working tree to another.
    view.state.remember(("changes", view.checkout.common), (*steps(view), (view.checkout, action, kinds, specs)))


def steps(view: View) -> tuple[Step, ...]:
    noted = view.state.world.get(("changes", view.checkout.common))
    return noted if isinstance(noted, tuple) else ()


def at_risk(view: View, kinds: frozenset[str], specs: tuple[str, ...] = ()) -> list[str]:
    return sorted(_chosen(Replay(view).work(view.checkout), kinds, specs))


def _chosen(work: Work, kinds: frozenset[str], specs: tuple[str, ...]) -> Work:
    return {path: has for path, has in work.items() if has & kinds and selects(specs, path)}


class Replay:
    """Where the work stands after the steps noted so far."""

    def __init__(self, view: View) -> None:
        self.stashes: list[Work] = []  # those that the script made, the newest first
        self._trees: dict[str, Work] = {}
        self._committed: dict[str, list[Work]] = {}  # by the script in each tree, the newest last
        self._carried: Work = {}  # by a move, between leaving one place and reaching the other
        for step in steps(view):
            self._take(*step)

    def work(self, checkout: Checkout) -> Work:
        if checkout.private not in self._trees:
            self._trees[checkout.private] = _on_disk(checkout)
        return self._trees[checkout.private]

    def is_in_a_tree(self, path: str) -> bool:
        return any(work.get(path) for work in self._trees.values())

    def _take(self, checkout: Checkout, action: str, kinds: frozenset[str], specs: tuple[str, ...]) -> None:
        work = self.work(checkout)
        if action in ("apply", "pop", "drop"):
            self._unstash(work, action, int(specs[0]))
        elif action == "edit":
            work.update(dict.fromkeys(specs, kinds))
        elif action == "uncommit":
            for path, has in self._uncommitted(checkout, *specs).items():
                work[path] = work.get(path, frozenset()) | has
        elif action == "leave":
            self._leave(work, specs[0])
        elif action == "arrive":
            self._arrive(checkout, specs[0], by_git=STAGED in kinds)
        else:
            if action in ("stash", "stash own edits", "commit", "clear"):
                kinds |= {DELETED}
            chosen = _chosen(work, kinds, specs)
            # With nothing to save, `git stash` makes no entry, and a later pop takes an older one.
            if action == "stash own edits" or (action == "stash" and chosen):
                self.stashes.insert(0, chosen)
            elif action == "commit":
                self._committed.setdefault(checkout.private, []).append(_chosen(chosen, TRACKED, ()))
            work.update({path: _after(action, kinds, has) for path, has in chosen.items()})

    def _unstash(self, work: Work, action: str, index: int) -> None:
        if action != "drop":
            for path, has in self.stashes[index].items():
                work[path] = has - {STAGED} | {EDITED} if has & TRACKED else has
        if action != "apply":
            del self.stashes[index]

    def _uncommitted(self, checkout: Checkout, branch: str, old: str, new: str, count: str) -> Work:
        """What a reset takes out of commits that no other ref holds, and leaves in the index."""
        undone: Work = {}
        if own := self._committed.get(checkout.private):
            for _ in range(min(int(count), len(own))):
                undone |= {path: frozenset({STAGED}) | (has & {NEW}) for path, has in own.pop().items()}
        elif known(old, new):
            others = (f"--exclude={branch}", "--branches", "--remotes", "--tags")
            log = ("log", "-z", "--format=", "--name-status", "--no-renames", "--no-show-signature")
            words = checkout.ask(*log, "--not", *others, "--not", "--end-of-options", f"{new}..{old}", "--").split("\0")
            for status, path in zip(words[::2], words[1::2], strict=False):
                if status != "D":
                    undone[path] = frozenset({STAGED, NEW} if status == "A" else {STAGED})
        return undone

    def _leave(self, work: Work, source: str) -> None:
        self._carried = {path[len(source) :]: has for path, has in _chosen(work, EVERYTHING, (source,)).items()}
        for rest, has in self._carried.items():
            work[source + rest] = has - {EDITED, UNTRACKED}

    def _arrive(self, checkout: Checkout, target: str, by_git: bool) -> None:
        tracked = checkout.ask("ls-files", "-z", "--", target).split("\0") if self._carried else []
        for rest, has in self._carried.items():
            if by_git and UNTRACKED not in has:
                has = has | {STAGED, NEW}
            else:
                has = frozenset({EDITED if target + rest in tracked else UNTRACKED})
            self.work(checkout)[target + rest] = has
        self._carried = {}


def _after(action: str, kinds: frozenset[str], has: frozenset[str]) -> frozenset[str]:
    if action == "add":
        return frozenset({STAGED, NEW} if has & {UNTRACKED, NEW} else {STAGED})
    if action == "intend to add":
        return frozenset({EDITED, NEW})
    if action == "untrack":
        return frozenset({UNTRACKED})
    if action == "unstage":
        return frozenset({UNTRACKED if NEW in has else EDITED})
    return has - kinds - {NEW}


def _on_disk(checkout: Checkout) -> Work:
    if not os.path.isdir(checkout.private):
        return {}
    listing = checkout.ask("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
    work = {}
    for entry in filter(None, listing.split("\0")):
        index, tree, path = entry[0], entry[1], entry[3:]
        marks = {UNTRACKED: index == "?", STAGED: index in "MAT", EDITED: tree in "MAT", NEW: index == "A"}
        marks[DELETED] = "D" in entry[:2]
        if "U" not in entry[:2] and entry[:2] != "AA":  # git can make a conflict again
            work[path] = frozenset(kind for kind, holds in marks.items() if holds)
    for path in _assumed_unchanged_but_edited(checkout):
        work[path] = work.get(path, frozenset()) | {EDITED}
    return work


def _assumed_unchanged_but_edited(checkout: Checkout) -> list[str]:
    """`git status` does not show these edits, and a reset or a checkout overwrites them."""
    staged = {}
    for entry in checkout.ask("ls-files", "-z", "-v", "--stage").split("\0"):
        details, _, path = entry.partition("\t")
        if details.startswith("h 100") and os.path.isfile(os.path.join(checkout.root, path)):
            staged[path] = details.split()[2]
    paths, edited = list(staged), list[str]()
    for start in range(0, len(paths), _PATHS_PER_CALL):
        some = paths[start : start + _PATHS_PER_CALL]
        hashes = checkout.ask("hash-object", "--", *some).split()
        edited += [path for path, found in zip(some, hashes, strict=False) if found != staged[path]]
    return edited
