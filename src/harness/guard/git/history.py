"""Commands that add commits to the current branch, or rewrite it."""

from __future__ import annotations

import os

from harness.guard.git import changes, discards, hooks
from harness.guard.git.call import Call
from harness.guard.git.changes import STAGED, TRACKED
from harness.guard.git.checkout import first_line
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
    call.add_commits("commit", None if options.has("amend") else _being_merged(call))
    hooks.judge(call, options)
    paths = discards.specs(call, options.operands, options)
    if options.has("include") or not paths:
        changes.note(call.view, "clear", TRACKED if options.has("all") else frozenset({STAGED}))
    if paths:
        changes.note(call.view, "clear", TRACKED, paths)
    return None


def _being_merged(call: Call) -> list[str] | None:
    """The other side of a merge that is under way: concluding a pull is no new work."""
    other = call.view.noted("merging", call.checkout.private) or first_line(f"{call.checkout.private}/MERGE_HEAD")
    return [other] if other else None


def merge(call: Call) -> None:
    options = call.options(f"{MERGING} {_STEERING} into-name= cleanup= no-verify-signatures")
    call.mutates()
    if options.has(*_STOPPING):
        return
    sources = options.operands or ["@{u}"]
    if options.has("continue"):
        call.add_commits("merge", _being_merged(call))
    elif options.has("no-commit") and options.has("no-ff"):
        call.state.remember(("merging", call.checkout.private), sources[0])
    elif not options.has("squash"):
        call.add_commits("merge", sources)
    hooks.judge(call, options)


def cherry_pick(call: Call) -> None:
    options = call.options(f"n|no-commit m|mainline= X|strategy-option= strategy= S|gpg-sign? {_STEERING}")
    call.mutates()
    if not options.has("no-commit", *_STOPPING):
        call.add_commits()
        hooks.judge(call, options)


revert = cherry_pick


def am(call: Call) -> None:
    options = call.options(f"n|no-verify verify C= p= S|gpg-sign? {_STEERING}")
    call.mutates()
    if not options.has(*_STOPPING):
        call.add_commits()
        hooks.judge(call, options)


def rebase(call: Call) -> None:
    options = call.options(
        f"no-verify verify onto= x|exec= s|strategy= X|strategy-option= C= S|gpg-sign? r|rebase-merges? i|interactive "
        f"root f|no-ff|force-rebase autosquash signoff {_STEERING}"
    )
    call.mutates()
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
    if call.protects(current) and options.has("interactive", "onto", "root", "exec", "force-rebase", "signoff"):
        call.flag("move", f"rewrite {current} without the door")
    call.add_commits("merge", [base])
    for text in options.values("exec"):
        from harness.guard.git.dispatch import in_shell

        in_shell(call, text, [])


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
    if source and (branch := view.branch()):
        call.move(branch, source[0])
    elif source:
        view.set_head(view.resolve(source[0]))
    if options.has("hard"):
        discards.discard(call, TRACKED)
    elif options.has("merge") and not call.checkout.ask("ls-files", "--unmerged") and not _being_merged(call):
        discards.discard(call, frozenset({STAGED}))
    elif not options.has("soft"):
        changes.note(view, "unstage", frozenset({STAGED}))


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


filter_repo = filter_branch


def subtree(call: Call) -> None:
    match call.options("P|prefix= m|message= b|branch=").operands:
        case ["add" | "merge" | "pull", *_]:
            call.mutates()
            call.add_commits()
        case ["push", "origin", name] if call.protects(name):
            call.flag("push", f"change {name} on the remote without the door")
