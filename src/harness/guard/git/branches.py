"""Commands that switch, create, move and delete branches."""

from __future__ import annotations

import os

from harness.guard.git import discards, queries
from harness.guard.git.call import Call
from harness.guard.git.changes import EDITED, TRACKED
from harness.guard.git.stashes import drop
from harness.guard.git.view import View
from harness.guard.options import Options
from harness.guard.shell.state import EITHER, FAILED, UNKNOWN, Outcome, known

_SWITCHING = "f|discard-changes|force d|detach orphan= t|track? no-track conflict= ignore-other-worktrees"


def checkout(call: Call) -> Outcome | None:
    options = call.options(f"{_SWITCHING} b|create= B|force-create= p|patch pathspec-from-file= ours theirs")
    words = options.operands
    if options.dashes is not None:
        source, paths = words[: options.dashes], words[options.dashes :]
    elif options.has("create", "force-create", "orphan") or not words or _is_revision(call, words[0]):
        source, paths = words[:1], words[1:]
    else:
        source, paths = [], words
    if paths or options.has("patch", "pathspec-from-file"):
        discards.discard(call, TRACKED if source else frozenset({EDITED}), discards.specs(call, paths, options))
        is_lone = options.dashes is None and len(words) == 1 and not options.has("patch")
        return Outcome(FAILED) if is_lone and not _is_path(call, words[0]) else None
    return _switch(call, options, "".join(source))


def switch(call: Call) -> Outcome | None:
    options = call.options(f"{_SWITCHING} c|create= C|force-create=")
    target = "".join(options.operands[:1])
    if not (options.has("create", "force-create", "orphan") or _is_revision(call, target)):
        return Outcome(FAILED)
    return _switch(call, options, target)


def _is_path(call: Call, word: str) -> bool:
    if not known(word) or os.path.lexists(os.path.join(call.cwd, word)) or set("*?:") & set(word):
        return True
    return bool(call.checkout.attempt("ls-files", "--", word, cwd=call.cwd)[1])


def _is_revision(call: Call, word: str) -> bool:
    if not known(word):
        return not call.command.fed
    if word in ("-", "HEAD", "@", "FETCH_HEAD") or call.view.has_branch(word) or call.view.resolve(word) != word:
        return True
    if _is_path(call, word):
        return False
    # A fetch or another program may just have brought a branch, though hardly a second default one.
    may_be_new = call.scene.disturbed and word not in ("main", "master")
    return may_be_new or bool(call.checkout.remote_tips(word) or call.checkout.commit(word))


def _switch(call: Call, options: Options, target: str) -> Outcome | None:
    view = call.view
    call.mutates()
    target = view.previous() if target in ("-", "@{-1}") else target
    new = options.value("create") or options.value("force-create") or options.value("orphan")
    if options.has("track") and not new:
        new = view.remote_branch(target)[1]
    if new and view.has_branch(new) and not options.has("force-create"):
        return Outcome(FAILED)
    if not (new or options.has("detach", "ignore-other-worktrees")) and is_elsewhere(call, target):
        return Outcome(FAILED)
    if options.has("force"):
        discards.discard(call, TRACKED)
    if new:
        create(call, new, target or "HEAD", tracks=not options.has("no-track"))
        view.switch(new)
    elif options.has("detach"):
        view.switch("", view.resolve(target or "HEAD"))
    elif target not in ("", "HEAD", "@"):
        enter(call, view, target)
    call.scene.disturbed |= bool(target)  # other files are there now
    return None


def enter(call: Call, view: View, target: str) -> None:
    """Check out a branch, a remote's branch by its bare name, or any other revision."""
    if not known(target) or view.has_branch(target):
        view.switch(target)
    elif theirs := call.checkout.remote_tips(target):
        create(call, target, theirs[0])
        view.switch(target)
    else:
        view.switch("", call.view.resolve(target))


def is_elsewhere(call: Call, name: str) -> bool:
    """git refuses a branch that another working tree has checked out."""
    others = (tree for tree in call.checkout.siblings() if tree.private != call.checkout.private)
    present = (tree for tree in others if ("checkout", tree.root) not in call.state.world)
    return bool(name) and not call.only and any(View(tree, call.state).branch() == name for tree in present)


def create(call: Call, name: str, start: str, tracks: bool = True) -> None:
    call.move(name, start)
    if tracks and "/" in start:
        call.view.follow(name, start)


def branch(call: Call) -> Outcome | None:
    options = call.options(
        "d|D|delete m|M|move c|C|copy f|force u|set-upstream-to= unset-upstream r|remotes a|all l|list v|verbose "
        "show-current merged no-merged contains no-contains points-at= sort= format= edit-description no-track"
    )
    words, view = options.operands, call.view
    if options.has("delete"):
        for name in [] if options.has("remotes") else words:
            call.move(view.previous() if name in ("-", "@{-1}") else name, "")
    elif options.has("move", "copy") and words:
        old, new = [view.branch(), *words][-2:]
        call.move(new, old)
        if options.has("move") and old != new:
            call.move(old, "")
            if view.branch() == old:
                call.mutates()
                view.switch(new)
    elif start := options.value("set-upstream-to"):
        view.follow(words[0] if words else view.branch(), start)
    elif options.has("unset-upstream"):
        view.set_setting(f"branch.{words[0] if words else view.branch()}.merge", "")
    elif words and set(options.given) <= {"force", "no-track", "t", "track", "q", "quiet"}:
        if view.has_branch(words[0]) and not options.has("force"):
            return Outcome(FAILED)
        create(call, words[0], [*words, "HEAD"][1], tracks=not options.has("no-track"))
    elif not words or options.has("list", "merged", "no-merged", "contains"):
        return queries.answer(call)
    else:
        return Outcome(EITHER)
    return None


def tag(call: Call) -> Outcome:
    options = call.options("m|message= F|file= u|local-user= d|delete l|list sort= contains points-at=")
    if options.operands and not options.has("delete", "list", "contains", "points-at"):
        call.view.set_ref(f"refs/tags/{options.operands[0]}", call.view.resolve([*options.operands, "HEAD"][1]))
    return Outcome()


def symbolic_ref(call: Call) -> Outcome | None:
    options = call.options("m= d|delete")
    match options.operands:
        case ["HEAD", target]:
            call.mutates()
            call.view.switch(target.removeprefix("refs/heads/"))
        case [ref, _]:
            set_ref(call, ref, UNKNOWN)
        case _ if not options.has("delete"):
            return queries.answer(call)
    return None


def update_ref(call: Call) -> None:
    options = call.options("m= d stdin no-deref")
    words = options.operands
    if options.has("stdin"):
        for line in call.command.stdin().replace("\0", " ").splitlines():
            action, ref, revision = [*line.split(), "", "", ""][:3]
            if action in ("update", "create", "delete"):
                set_ref(call, ref, "" if action == "delete" else revision)
    elif words and not (words[0] == "HEAD" and options.has("no-deref")):
        set_ref(call, words[0], "" if options.has("d") else [*words, UNKNOWN][1])


def refs(call: Call) -> Outcome | None:
    options = call.options("message= no-deref")
    match options.operands:
        case ["update" | "create" | "delete", "HEAD", *_] if options.has("no-deref"):
            call.mutates()
        case ["update" | "create", ref, revision, *_]:
            set_ref(call, ref, revision)
        case ["delete", ref, *_]:
            set_ref(call, ref, "")
        case ["rename", old, new]:
            set_ref(call, new, old)
            set_ref(call, old, "")
        case _:
            return Outcome(EITHER)
    return None


def set_ref(call: Call, ref: str, revision: str) -> None:
    if ref in ("HEAD", "@"):
        call.mutates()
        ref = f"refs/heads/{call.view.branch()}"
    if ref.startswith("refs/heads/"):
        call.move(ref.removeprefix("refs/heads/"), revision)
    elif ref.startswith("refs/harness/"):
        call.flag("state", "change the work that harness keeps safe")
    elif ref == "refs/stash" and not revision:
        drop(call, None)
    elif revision and ref.startswith("refs/remotes/") and call.protects(name := ref.split("/", 3)[-1]):
        call.flag("move", f"pass work off as the remote's {name}")
    else:
        call.view.set_ref(ref, revision and call.view.resolve(revision))
