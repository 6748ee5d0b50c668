"""Push, fetch and pull: which branch each refspec, or the lack of one, leads to."""

from __future__ import annotations

import os

from harness.guard.git import hooks, queries
from harness.guard.git.branches import set_ref
from harness.guard.git.call import Call
from harness.guard.git.history import MERGING, judge_strategy
from harness.guard.git.view import branch_named
from harness.guard.options import Options
from harness.guard.shell.state import EITHER, UNKNOWN, Outcome, absolute, known

_FETCHING = (
    "dry-run all multiple depth= deepen= shallow-since= shallow-exclude= refmap= upload-pack= o= filter= j|jobs?"
)


def push(call: Call) -> None:
    options = call.options(
        "n|dry-run no-verify verify d|delete branches|all mirror tags u|set-upstream o|push-option= repo= exec= "
        "receive-pack= recurse-submodules= h|help follow-tags no-follow-tags"
    )
    if options.has("dry-run", "help") or not call.policy:
        return
    view, name = call.view, call.policy.branch
    current = view.branch()
    keys = (f"branch.{current}.pushremote", "remote.pushdefault", f"branch.{current}.remote")
    remote, *refspecs = options.operands or [
        options.value("repo") or next(filter(None, map(view.setting, keys)), "origin")
    ]
    if options.has("all", "mirror") or view.setting(f"remote.{remote}.mirror") == "true":
        targets = [name]
    elif refspecs or options.has("tags"):
        tags = {at + 1 for at, word in enumerate(refspecs) if word == "tag"}
        refspecs = [f":{word}" if options.has("delete") else word for at, word in enumerate(refspecs) if at not in tags]
        targets = [_pushed_to(call, remote, refspec, name) for refspec in refspecs]
    else:
        targets = _pushed_by_default(call, remote, name)
    if name in targets and f"^{name}" not in refspecs:
        if remote == "." and len(refspecs) == 1:
            call.move(name, refspecs[0].lstrip("+").partition(":")[0])
        elif not _is_unrelated(call, remote):
            call.flag("push", f"change {name} on the remote without the door")
    if remote != "." and _takes_tags(call, options, remote) and not _is_unrelated(call, remote):
        call.flag("tag", "publish or change a tag without the person's yes")
    if any("auto_merge" in value or "merge_when" in value for value in options.values("push-option")):
        call.flag("forge", "merge a merge request without the door")
    hooks.judge(call, options)
    if options.has("set-upstream") and len(targets) == 1:
        view.follow(current, f"{remote}/{targets[0]}")


def _takes_tags(call: Call, options: Options, remote: str) -> bool:
    view, refspecs = call.view, options.operands[1:]
    if options.has("tags") or "tag" in refspecs[:-1]:
        return True
    if any(_is_tag(call, refspec) for refspec in refspecs or view.settings(f"remote.{remote}.push")):
        return True
    follows = options.has("follow-tags") or view.setting("push.followtags").lower() in ("true", "yes", "on", "1")
    if not follows or options.has("no-follow-tags"):
        return False
    return _makes_tag(call) or bool(call.checkout.ask("for-each-ref", "--count=1", "refs/tags"))


def _is_tag(call: Call, refspec: str) -> bool:
    source, _, target = refspec.lstrip("+").partition(":")
    if (target or source).startswith(("refs/", "tags/")):
        return (target or source).startswith(("refs/tags/", "tags/", "refs/*"))
    name = source or target  # git takes a short target for what the source is
    if not known(name):
        return _makes_tag(call) or any(word in call.scene.text.lower() for word in ("tag", "describe", "version"))
    if name in ("HEAD", "@") or call.view.has_branch(name):
        return False
    ref = name if name.startswith("refs/tags/") else f"refs/tags/{name}"
    # A program that ran earlier, such as `npm version`, may have made it.
    is_new = call.scene.disturbed and name.removeprefix("v")[:1].isdigit() and "." in name
    return is_new or call.view.has_ref(ref) or bool(call.checkout.commit(ref))


def _makes_tag(call: Call) -> bool:
    return any(key[0] == "ref" and key[-1].startswith("refs/tags/") for key in call.state.world)


def _pushed_to(call: Call, remote: str, refspec: str, name: str) -> str:
    source, colon, target = refspec.lstrip("+").partition(":")
    if colon and not (source or target):
        return name  # `:` is every branch that both sides have
    if "*" in source:
        return name if _covers(target or source, name) else ""
    if target:
        return branch_named(target)
    if source in ("HEAD", "@"):
        return call.view.branch()
    source = branch_named(source)
    for configured in call.view.settings(f"remote.{remote}.push"):
        ours, _, theirs = configured.lstrip("+").partition(":")
        if theirs and branch_named(ours) == source:
            return branch_named(theirs)
    follows = call.view.setting("push.default") in ("upstream", "tracking")
    return (follows and call.view.upstream(source)[1]) or source


def _pushed_by_default(call: Call, remote: str, name: str) -> list[str]:
    if configured := call.view.settings(f"remote.{remote}.push"):
        return [_pushed_to(call, remote, refspec, name) for refspec in configured]
    mode = call.view.setting("push.default")
    if mode == "nothing":
        return []
    return [_pushed_to(call, remote, ":" if mode == "matching" else call.view.branch() or "HEAD", name)]


def _covers(pattern: str, name: str) -> bool:
    before, _, after = pattern.partition("*")
    return any(ref.startswith(before) and ref.endswith(after) for ref in (f"refs/heads/{name}", name))


def _local_path(call: Call, remote: str) -> str | None:
    """The folder that stands where a remote's name would, or that this script gave a name to."""
    url = call.view.noted("setting", call.checkout.common, f"remote.{remote}.url") or remote
    if url == remote and call.view.setting(f"remote.{remote}.url"):
        return None
    url = url.removeprefix("file://")
    path = None if ":" in url else absolute(call.cwd, url)
    return os.path.realpath(path) if path and call.scene.exists(path, call.state) else None


def is_remote_folder(call: Call, path: str) -> bool:
    urls = call.checkout.remote_urls()
    return path in (os.path.realpath(os.path.join(call.checkout.root, url.removeprefix("file://"))) for url in urls)


def _is_unrelated(call: Call, remote: str) -> bool:
    """A folder that is neither one of the remotes nor a repository that opted in, such as a backup."""
    path = _local_path(call, remote)
    if not path or is_remote_folder(call, path):
        return False
    return not call.scene.effects.policy(call.scene.checkout(path, call.state))


def _fetched(call: Call, remote: str, source: str) -> str:
    """A name for what a fetch brings. Only a real remote's protected branch counts as upstream."""
    if remote == ".":
        return source
    path = _local_path(call, remote)
    if not known(source) or (path and not is_remote_folder(call, path)):
        return UNKNOWN
    name = branch_named(source) if source != "HEAD" or not call.policy else call.policy.branch
    named = [key[7:-4] for key, _ in call.checkout.settings() if key.startswith("remote.") and key.endswith(".url")]
    return f"refs/remotes/{remote if call.view.setting(f'remote.{remote}.url') or not named else named[0]}/{name}"


def _fetch(call: Call, words: list[str]) -> list[str]:
    """Store what the refspecs say to, and return what was fetched."""
    remote, *refspecs = words
    brought = []
    for refspec in refspecs:
        source, _, target = refspec.lstrip("+").partition(":")
        if "*" in source:
            if not (call.policy and _covers(target, call.policy.branch) and target):
                continue
            source, target = (side.replace("*", call.policy.branch) for side in (source, target))
        brought.append(_fetched(call, remote, source or "HEAD"))
        if target and target != brought[-1]:
            set_ref(call, target if target.startswith("refs/") else f"refs/heads/{branch_named(target)}", brought[-1])
    call.view.set_ref("FETCH_HEAD", call.view.resolve(brought[0] if brought else "@{u}"))
    return brought


def fetch(call: Call) -> None:
    options = call.options(_FETCHING)
    call.scene.disturbed = True
    if call.policy and not options.has("dry-run", "multiple"):
        _fetch(call, options.operands or ["origin"])


def pull(call: Call) -> None:
    options = call.options(f"{_FETCHING} {MERGING} r|rebase? no-verify-signatures")
    if options.has("dry-run"):
        return
    call.mutates()
    call.scene.disturbed = True
    if not call.policy:
        return
    sources = _fetch(call, options.operands) if options.operands else []
    if not sources and options.operands and _local_path(call, options.operands[0]):
        sources = [_fetched(call, options.operands[0], "HEAD")]
    if not options.has("squash"):
        follows = call.protects(call.view.branch()) and call.view.upstream(call.view.branch())[1]
        call.add_commits("merge", sources or (["@{u}"] if follows else []))
        judge_strategy(call, options)
        call.state.remember(("rebasing", call.checkout.private), call.view.branch())  # should it stop at a conflict
    hooks.judge(call, options)


def remote(call: Call) -> Outcome:
    match call.options("t= m=").operands:
        case ["add" | "set-url", name, url]:
            call.view.set_setting(f"remote.{name}.url", url)
            return Outcome()
        case ["get-url", name]:
            return Outcome(EITHER, lambda: call.view.setting(f"remote.{name}.url"))
        case ["update", *_]:
            call.scene.disturbed = True
    return queries.answer(call)
