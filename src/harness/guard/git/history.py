"""Commands that add commits to the current branch, or rewrite it."""

from __future__ import annotations

import os
import shlex

from harness.guard.checkout import first_line
from harness.guard.git import branches, changes, discards, hooks
from harness.guard.git.call import Call
from harness.guard.git.changes import STAGED, TRACKED
from harness.guard.options import Options
from harness.guard.shell.state import EITHER, UNKNOWN, Outcome, known

MERGING = (
    "no-verify verify m|message= F|file= s|strategy= X|strategy-option= S|gpg-sign? squash no-commit no-ff ff-only"
)
_STOPPING = ("abort", "quit", "show-current-patch", "edit-todo")
_STEERING = "abort quit continue skip show-current-patch edit-todo"


def commit(call: Call) -> Outcome | None:
    options = call.options(
        "n|no-verify verify a|all i|include m|message= F|file= C|reuse-message= c|reedit-message= t|template= author= "
        "date= fixup= squash= cleanup= trailer= u|untracked-files? S|gpg-sign? dry-run short porcelain long amend "
        "pathspec-from-file= v|verbose h|help"
    )
    if options.has("dry-run", "short", "porcelain", "long", "help"):
        return Outcome(EITHER)
    call.mutates()
    _conclude(call, "commit")
    hooks.judge(call, options)
    paths = discards.specs(call, options.operands, options)
    if options.has("include") or not paths:
        changes.note(call.view, "commit", TRACKED if options.has("all") else frozenset({STAGED}))
    if paths:
        changes.note(call.view, "commit", TRACKED, paths)
    return None


def _is_merging(call: Call) -> bool:
    return bool(call.view.noted("merging", call.checkout.private) or first_line(f"{call.checkout.private}/MERGE_HEAD"))


def _conclude(call: Call, kind: str) -> None:
    """Judge committing the index. That may end a merge, and hand edits in the index would go in unchecked."""
    branch = call.view.branch()
    if call.protects(branch) and _is_merging(call):
        call.flag("resolution", f"conclude a merge on {branch} without the door", "Resolve the conflicts")
    else:
        call.add_commits(kind)


def judge_strategy(call: Call, options: Options) -> None:
    """A merge that is told which side wins settles conflicts unseen."""
    branch = call.view.branch()
    if not call.protects(branch) or options.has("ff-only"):
        return
    picks_sides = {"ours", "theirs"} & set(options.values("strategy-option"))
    # With no commit of its own, the branch only moves forward.
    has_own = picks_sides and call.checkout.ask(
        "rev-list", "-1", f"refs/heads/{branch}", "--not", f"--remotes=*/{branch}"
    )
    if has_own or "ours" in options.values("strategy"):
        fact = f"settle conflicts on {branch} without the door"
        call.flag("resolution", fact, "Run `git pull --no-rebase`, resolve the conflicts")


def merge(call: Call) -> None:
    options = call.options(f"{MERGING} {_STEERING} into-name= cleanup= no-verify-signatures")
    call.mutates()
    if options.has(*_STOPPING):
        return
    sources = options.operands or ["@{u}"]
    if options.has("continue"):
        _conclude(call, "merge")
    elif options.has("no-commit") and options.has("no-ff"):
        call.state.remember(("merging", call.checkout.private), sources[0])
    elif not options.has("squash"):
        call.add_commits("merge", sources)
        judge_strategy(call, options)
    hooks.judge(call, options)


def cherry_pick(call: Call) -> None:
    options = call.options(f"n|no-commit m|mainline= X|strategy-option= strategy= S|gpg-sign? {_STEERING}")
    call.mutates()
    if not options.has("no-commit", *_STOPPING):
        call.add_commits()
        hooks.judge(call, options)


def am(call: Call) -> None:
    options = call.options(f"n|no-verify verify C= p= S|gpg-sign? {_STEERING}")
    call.mutates()
    if not options.has(*_STOPPING):
        call.add_commits()
        hooks.judge(call, options)


def rebase(call: Call) -> None:
    options = call.options(
        f"no-verify verify onto= x|exec= s|strategy= X|strategy-option= C= S|gpg-sign? r|rebase-merges? i|interactive "
        f"root f|no-ff|force-rebase autosquash signoff update-refs no-update-refs {_STEERING}"
    )
    call.mutates()
    if options.has("abort", "continue", "skip"):
        _end_rebase(call, options)
    if options.has(*_STOPPING):
        return
    hooks.judge(call, options)
    if options.has("continue", "skip"):
        return
    base, branch = [*([UNKNOWN] if options.has("root") else []), *options.operands, "", ""][:2]
    base = call.view.resolve(base or "@{u}") if call.policy else UNKNOWN
    if branch not in ("", "HEAD"):
        call.view.switch(branch if call.view.has_branch(branch) or not known(branch) else "")
    current = call.view.branch()
    rewrites = options.has("interactive", "onto", "root", "exec", "force-rebase", "signoff")
    if call.protects(current) and rewrites:
        call.flag("move", f"rewrite {current} without the door")
    elif options.has("update-refs") or (options.has("interactive") and _always_updates_refs(call, options)):
        _carry_along(call, base, rewrites)
    call.add_commits("merge", [base])
    judge_strategy(call, options)
    call.state.remember(("rebasing", call.checkout.private), current)
    for text in options.values("exec"):
        call.in_shell(text, [])


def _end_rebase(call: Call, options: Options) -> None:
    """A rebase that stopped half-way goes back to its branch, with or without what was done meanwhile."""
    branch = call.view.noted("rebasing", call.checkout.private) or call.checkout.rebased_branch()
    if not branch:
        return
    if call.protects(branch) and not options.has("abort"):
        remedy = "Run `git rebase --abort && git pull --no-rebase`, resolve the conflicts"
        call.flag("resolution", f"conclude a rebase of {branch} without the door", remedy)
    call.view.switch(branch)


def _always_updates_refs(call: Call, options: Options) -> bool:
    return not options.has("no-update-refs") and call.view.setting("rebase.updaterefs") == "true"


def _carry_along(call: Call, base: str, rewrites: bool) -> None:
    """`--update-refs` moves each branch that points into the rebased commits, unless it is checked out."""
    name = call.policy.branch if call.policy else ""
    if not name or name == call.view.branch() or branches.is_elsewhere(call, name):
        return
    ref, head = f"refs/heads/{name}", call.view.resolve("HEAD")
    is_left_behind = known(base) and call.checkout.contains(base, ref)
    only_catches_up = not rewrites and call.view.remote_branch(base)[1] == name
    if not (is_left_behind or only_catches_up) and (not known(head) or call.checkout.contains(head, ref)):
        call.flag("move", f"rewrite {name} without the door")


def bisect(call: Call) -> Outcome:
    """Of its forms, `reset` returns to the branch that it began on, and `run` starts a command."""
    match call.args:
        case ["reset"] if start := first_line(f"{call.checkout.private}/BISECT_START"):
            call.view.switch(start if call.view.has_branch(start) else "")
        case ["run", *words] if words:
            call.in_shell(shlex.join(words), [])
    return Outcome(EITHER)


def reset(call: Call) -> None:
    options = call.options("soft mixed hard merge keep p|patch pathspec-from-file=")
    words, view = options.operands, call.view
    call.mutates()
    if options.dashes is not None:
        source, paths = words[: options.dashes], words[options.dashes :]
    elif words and not options.has("soft", "hard", "merge", "keep") and _is_path(call, words[0]):
        source, paths = [], words
    else:
        source, paths = words[:1], words[1:]
    if paths or options.has("patch", "pathspec-from-file"):
        changes.note(view, "unstage", frozenset({STAGED}), discards.specs(call, paths, options))
        return
    if source and not options.has("hard", "merge", "keep"):
        ends = (view.resolve("HEAD"), view.resolve(source[0]))
        changes.note(view, "uncommit", specs=(view.branch(), *ends, str(_steps_back(source[0]))))
    if source and (branch := view.branch()):
        call.move(branch, source[0])
    elif source:
        view.set_head(view.resolve(source[0]))
    if options.has("hard"):
        discards.discard(call, TRACKED)
    elif options.has("merge") and not call.checkout.ask("ls-files", "--unmerged") and not _is_merging(call):
        discards.discard(call, frozenset({STAGED}))
    elif not options.has("soft"):
        changes.note(view, "unstage", frozenset({STAGED}))


def _steps_back(revision: str) -> int:
    """How many commits a reset to here undoes, or a large number where only git could tell."""
    name, tilde, count = revision.rstrip("^").partition("~")
    if name not in ("HEAD", "@") or not (count.isdecimal() or not count):
        return 1_000
    return revision.count("^") + int(count[:4] or len(tilde))


def _is_path(call: Call, word: str) -> bool:
    if not known(word):
        return call.command.fed
    if os.path.lexists(os.path.join(call.cwd, word)):
        return True
    is_name = call.view.resolve(word) != word or call.view.remote_branch(word)[0]
    return not (is_name or call.checkout.commit(word) or all(letter in "0123456789abcdef" for letter in word))


def filter_branch(call: Call) -> None:
    if call.policy and not {"--analyze", "--dry-run"} & set(call.args):
        call.mutates()
        name = call.policy.branch
        named = [word.rpartition("..")[2] for word in call.args]
        everything = "--all" in named or (call.verb == "filter-repo" and "--refs" not in named)
        if everything or name in named or call.view.branch() == name:
            call.flag("move", f"rewrite {name} without the door")


def subtree(call: Call) -> None:
    match call.options("P|prefix= m|message= b|branch=").operands:
        case ["add" | "merge" | "pull", *_]:
            call.mutates()
            call.add_commits()
        case ["push", "origin", name] if call.protects(name):
            call.flag("push", f"change {name} on the remote without the door")
