"""Answer the git commands that only read, where the script goes on to use the answer."""

from __future__ import annotations

import os

from harness.guard.git.call import Call
from harness.guard.git.changes import steps
from harness.guard.git.view import View
from harness.guard.shell.state import EITHER, FAILED, OK, UNKNOWN, Outcome, known

_LISTS_CHANGES = ("status", "diff", "diff-files", "diff-index", "ls-files", "clean")
_ABOUT_REFS = ("rev-parse", "show-ref", "for-each-ref", "symbolic-ref", "merge-base", "rev-list", "branch", "config")
# The guard runs these before the user has agreed to anything, so it passes on only options known to be harmless.
_HARMLESS = """
    --abbrev-ref --all --cached --contains --count --deleted --diff-filter --directory --dry-run --exclude-standard
    --format --get --git-common-dir --git-dir --git-path --heads --is-ancestor --is-inside-work-tree --list --merged
    --modified --name-only --name-status --no-merged --others --path-format --porcelain --quiet --relative --short
    --show-toplevel --absolute-git-dir --sort --staged --symbolic-full-name --untracked-files --verify
    --exclude --full-name --ignored --no-renames --unmerged --verbose -- -uall -uno
"""
_HARMLESS_LETTERS = "adimnoqrsuvxz"


def answer(call: Call) -> Outcome:
    verb, args, view = call.verb, call.args, View(call.checkout, call.state.copy())
    if modelled := _modelled(call, view):
        return modelled
    options = [word for word in args if word.startswith("-") and word[1:].strip(_HARMLESS_LETTERS)]
    harmless = all(word.partition("=")[0] in _HARMLESS.split() for word in options)
    if verb not in (*_LISTS_CHANGES, *_ABOUT_REFS, "worktree", "stash") or not (harmless and known(*args)):
        return Outcome(EITHER)
    if verb in ("diff", "diff-files", "diff-index"):
        args = ["--no-ext-diff", "--no-textconv", *args]
    disturbed = call.scene.disturbed

    def ask() -> tuple[int, str]:
        return call.checkout.attempt(verb, *args, cwd=call.cwd)

    def changes() -> str:
        call.scene.listed = True
        stale = any(step[0].private == call.checkout.private for step in steps(view))
        return UNKNOWN if stale else ask()[1] or UNKNOWN * disturbed

    if verb in _LISTS_CHANGES:
        return Outcome(EITHER, changes)
    is_about_places = any(word.startswith(("--git-", "--absolute", "--is-inside", "refs/remotes/")) for word in args)
    if view.is_changed() and not is_about_places:
        return Outcome(EITHER)
    return Outcome(lambda: FAILED if ask()[0] else OK, lambda: ask()[1])


def _modelled(call: Call, view: View) -> Outcome | None:
    """Questions about the current branch, which an earlier command of the script may have changed."""
    words = [word for word in call.args if word not in ("-q", "--quiet")]
    match call.verb, *words:
        case ("branch", "--show-current") | ("symbolic-ref", "--short", "HEAD") | ("symbolic-ref", "HEAD", "--short"):
            return Outcome(output=f"{view.branch()}\n")
        case ("symbolic-ref", "HEAD") | ("rev-parse", "--symbolic-full-name", "HEAD"):
            return Outcome(output=f"refs/heads/{view.branch()}\n")
        case "rev-parse", "--abbrev-ref", "HEAD" | "@":
            return Outcome(output=f"{view.branch() or 'HEAD'}\n")
        case "rev-parse", "--show-toplevel":
            return Outcome(output=f"{call.checkout.root}\n")
        case "rev-parse" | "show-ref", "--verify", name if view.is_changed() and view.has_branch(
            name.removeprefix("refs/heads/")
        ):
            return Outcome(OK)
        case "rev-parse", revision if view.is_changed() and not revision.startswith("-"):
            target = view.resolve(revision)
            return Outcome(output=lambda: (known(target) and call.checkout.commit(target)) or UNKNOWN)
        case "remote", "show", _ if call.policy:
            return Outcome(output=f"  HEAD branch: {call.policy.branch}\n")
    return None if os.path.isdir(call.checkout.private) else Outcome(EITHER)
