"""`git history` and `git replay`, which move branches that need not be checked out."""

from __future__ import annotations

from harness.guard.git.call import Call
from harness.guard.git.view import branch_named
from harness.guard.options import Options
from harness.guard.shell.state import EITHER, UNKNOWN, Outcome, known


def history(call: Call) -> Outcome:
    """It rewrites one commit, and every branch that holds it."""
    options = call.options("dry-run update-refs= empty=")
    if len(options.operands) < 2 or not call.policy:
        return Outcome(EITHER)
    name, current = call.policy.branch, call.view.branch()
    moved = [current] if current else []
    if options.value("update-refs") != "head" and _holds(call, name, options.operands[1]):
        moved.append(name)
    if not options.has("dry-run"):
        call.mutates()
    return _move(call, moved, only_prints=options.has("dry-run"))


def replay(call: Call) -> Outcome:
    options = call.options("onto= advance= revert= ref= ref-action= contained branches? all")
    if not call.policy:
        return Outcome(EITHER)
    target = options.value("ref") or options.value("advance") or options.value("revert")
    moved = [_branch(call, target)] if target else _replayed(call, options, call.policy.branch)
    action = options.value("ref-action") or call.view.setting("replay.refaction")
    return _move(call, moved, only_prints=action == "print")


def _replayed(call: Call, options: Options, protected: str) -> list[str]:
    """With `--onto`, the branches at the ends of the range move, and with `--contained` those inside it."""
    tips = [word.rpartition("..")[2] or "HEAD" for word in options.operands if not word.startswith("^")]
    bases = [word.partition("..")[0] or "HEAD" for word in options.operands if ".." in word]
    bases += [word[1:] for word in options.operands if word.startswith("^")]
    moved = [_branch(call, tip) for tip in tips]

    def reaches(revisions: list[str]) -> bool:
        return any(call.checkout.contains(call.view.resolve(word), f"refs/heads/{protected}") for word in revisions)

    is_inside = options.has("branches", "all") or (options.has("contained") and reaches(tips))
    if is_inside and not reaches(bases):
        moved.append(protected)
    return moved


def _branch(call: Call, word: str) -> str:
    return call.view.branch() if word in ("HEAD", "@") else branch_named(word)


def _holds(call: Call, branch: str, revision: str) -> bool:
    commit = call.view.resolve(revision)
    return known(commit) and call.checkout.contains(f"refs/heads/{branch}", commit)


def _move(call: Call, branches: list[str], only_prints: bool) -> Outcome:
    if only_prints:  # as input for `git update-ref --stdin`
        return Outcome(output="".join(f"update refs/heads/{name} {UNKNOWN}\n" for name in branches))
    for name in branches:
        call.move(name, UNKNOWN)
    return Outcome()
