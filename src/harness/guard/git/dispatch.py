"""Read git's own options, find the repository, expand aliases, and pass the command on."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable

from harness.guard.checkout import Checkout
from harness.guard.git import branches, discards, history, hooks, queries, remotes, rewrites, stashes, trees
from harness.guard.git.call import Call
from harness.guard.git.view import View, setting_key
from harness.guard.options import Options
from harness.guard.scene import Scene
from harness.guard.shell.command import Command
from harness.guard.shell.state import EITHER, FAILED, UNKNOWN, Outcome, State, absolute, known
from harness.guard.shell.walker import Walker

_HANDLERS: dict[str, Callable[[Call], Outcome | None]] = {
    "branch": branches.branch,
    "checkout": branches.checkout,
    "switch": branches.switch,
    "symbolic-ref": branches.symbolic_ref,
    "update-ref": branches.update_ref,
    "refs": branches.refs,
    "tag": branches.tag,
    "history": rewrites.history,
    "replay": rewrites.replay,
    "am": history.am,
    "bisect": history.bisect,
    "cherry-pick": history.cherry_pick,
    "commit": history.commit,
    "filter-branch": history.filter_branch,
    "filter-repo": history.filter_branch,
    "merge": history.merge,
    "rebase": history.rebase,
    "reset": history.reset,
    "revert": history.cherry_pick,
    "subtree": history.subtree,
    "fetch": remotes.fetch,
    "pull": remotes.pull,
    "push": remotes.push,
    "remote": remotes.remote,
    "add": discards.add,
    "stage": discards.add,
    "apply": discards.apply,
    "checkout-index": discards.checkout_index,
    "clean": discards.clean,
    "mv": discards.mv,
    "read-tree": discards.read_tree,
    "restore": discards.restore,
    "rm": discards.rm,
    "reflog": stashes.reflog,
    "stash": stashes.stash,
    "worktree": trees.worktree,
    "config": hooks.config,
}
# An alias cannot hide a real command, so these need no look-up.
_READING = (
    "blame cat-file describe diff diff-files diff-index diff-tree for-each-ref grep log ls-files ls-remote ls-tree "
    "merge-base merge-tree rev-list rev-parse shortlog show show-ref status"
)
_MAX_ALIASES = 10


def run(scene: Scene, command: Command, state: State, walker: Walker) -> Outcome:
    args = [*filter(None, [command.name[4:]]), *command.argv[1:]]
    options = Options(args, "C= c= git-dir= work-tree= namespace= config-env= h|help v|version", ordered=True)
    cwd = command.cwd
    for folder in options.values("C"):
        cwd = absolute(cwd, folder)
    words = options.operands
    if not words or options.has("help", "version") or words[1:2] in (["-h"], ["--help"]):
        return Outcome()
    if words[0] in ("init", "clone"):
        return trees.create(scene, words, cwd, state)
    checkout = _repository(scene, command, options, cwd, state)
    if cwd is None and not checkout and (home := scene.effects.home):
        # An unknown folder may well be this repository. Only what is wrong on any branch is judged there.
        cwd, checkout = home.root, Checkout(home.root, f"{home.common}/unknown", home.common)
        state.remember(("head", checkout.private), UNKNOWN)
        state.remember(("scratch", checkout.private), ("push", "skip"))
    if not (checkout and cwd):
        scene.disturbed = True
        return Outcome(EITHER)
    view = View(checkout, state, _overrides(command, options))
    call = Call(scene, walker, command, view, cwd)
    return _expanded(call, words)


def _repository(scene: Scene, command: Command, options: Options, cwd: str | None, state: State) -> Checkout | None:
    if not (cwd and scene.exists(cwd, state)):
        return None
    named = options.value("git-dir") or command.env.get("GIT_DIR")
    tree = options.value("work-tree") or command.env.get("GIT_WORK_TREE")
    if not (named or tree):
        return scene.checkout(cwd, state)
    root, place = absolute(cwd, tree or "."), absolute(cwd, named or ".")
    found = scene.checkout(place, state)
    if not (found and root and place):
        return None
    private = os.path.realpath(place) if named and os.path.isdir(place) else found.private
    return Checkout(os.path.realpath(root), private)


def _overrides(command: Command, options: Options) -> dict[str, str]:
    env = command.env
    pairs = [
        (value, env.get(name.replace("KEY", "VALUE"), ""))
        for name, value in env.items()
        if name.startswith("GIT_CONFIG_KEY_")
    ]
    inherited = env.get("GIT_CONFIG_PARAMETERS", "").replace("'='", "=").split("'")[1::2]
    for entry in inherited + options.values("c"):
        key, equals, value = entry.partition("=")
        pairs.append((key, value if equals else "true"))
    for entry in options.values("config-env"):
        key, _, name = entry.partition("=")
        pairs.append((key, env.get(name, UNKNOWN)))
    return {setting_key(key): value for key, value in pairs}


def _expanded(call: Call, words: list[str]) -> Outcome:
    for _ in range(_MAX_ALIASES):
        call.verb, *call.args = words
        call.scene.match_rules(Command(["git", *words], call.state, {}), call.checkout)
        if handler := _HANDLERS.get(call.verb):
            return handler(call) or Outcome()
        may_be_alias = known(call.verb) and call.verb not in _READING.split()
        alias = call.view.setting(f"alias.{call.verb.lower()}") if may_be_alias else ""
        if not alias:
            return queries.answer(call)
        if alias.startswith("!"):
            return call.in_shell(f'{alias[1:]} "$@"' if call.args else alias[1:], call.args)
        try:
            options = Options([*shlex.split(alias), *call.args], "c=", ordered=True)
        except ValueError:
            break
        call.view.overrides |= _overrides(call.command, options)
        words = options.operands or ["help"]
    return Outcome(FAILED)
