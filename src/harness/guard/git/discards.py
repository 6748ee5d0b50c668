"""Commands that change the index or the working tree, and what each would destroy."""

from __future__ import annotations

import os
import shlex

from harness.guard.checkout import Checkout, inside
from harness.guard.git import changes
from harness.guard.git.call import Call
from harness.guard.git.changes import EDITED, EVERYTHING, STAGED, TRACKED, UNTRACKED
from harness.guard.git.view import View
from harness.guard.hazards import listed
from harness.guard.options import Options
from harness.guard.scene import Scene
from harness.guard.shell.command import Command
from harness.guard.shell.state import UNKNOWN, Outcome, State, absolute
from harness.system.globs import matching


def specs(call: Call, words: list[str], options: Options | None = None) -> tuple[str, ...]:
    if options and (source := options.value("pathspec-from-file")):
        text = call.command.stdin() if source == "-" else UNKNOWN
        words = [line for line in text.replace("\0", "\n").splitlines() if line] or ["\n"]
    return changes.pathspecs(call.checkout.root, call.cwd, words)


def discard(call: Call, kinds: frozenset[str], paths: tuple[str, ...] = ()) -> None:
    """Note that the command would overwrite these kinds of uncommitted change, under these paths."""
    call.mutates()
    if call.policy:
        report(call.scene, call.command, call.checkout, call.command.cwd, changes.at_risk(call.view, kinds, paths))
    changes.note(call.view, "clear", kinds, paths)


def report(scene: Scene, subject: object, checkout: Checkout, cwd: str | None, lost: list[str]) -> None:
    if not lost:
        return
    place = [] if cwd and os.path.realpath(cwd) == checkout.root else ["-C", checkout.root]
    remedy = shlex.join(["git", *place, "stash", "push", "-u", *(["--", *lost] if len(lost) <= 5 else [])])
    for mark, verb in (("MERGE_HEAD", "merge"), ("CHERRY_PICK_HEAD", "cherry-pick"), ("REBASE_HEAD", "rebase")):
        if os.path.exists(f"{checkout.private}/{mark}") and checkout.ask("ls-files", "--unmerged"):
            remedy = shlex.join(["git", *place, verb, "--abort"])
    scene.effects.flag("discard", checkout, subject, f"throw away uncommitted work in {listed(lost)}", remedy)


def add(call: Call) -> None:
    options = call.options("n|dry-run u|update A|all N|intent-to-add p|patch pathspec-from-file= chmod=")
    if not options.has("dry-run"):
        call.mutates()
        paths = specs(call, options.operands, options)
        if options.has("intent-to-add"):
            changes.note(call.view, "intend to add", frozenset({UNTRACKED}), paths)
        elif (paths or options.has("update", "all")) and not options.has("patch"):
            changes.note(call.view, "add", frozenset({EDITED}) if options.has("update") else EVERYTHING, paths)


def mv(call: Call) -> None:
    options = call.options("f|force n|dry-run")
    if not options.has("dry-run"):
        call.mutates()
        if options.has("force") and options.operands and not os.path.isdir(f"{call.cwd}/{options.operands[-1]}"):
            discard(call, EVERYTHING, specs(call, options.operands[-1:]))
        for word in options.operands[:-1]:
            source, target = absolute(call.cwd, word), absolute(call.cwd, options.operands[-1])
            if source and target:
                is_folder = call.scene.is_folder(target, call.state)
                target = os.path.join(target, os.path.basename(source)) if is_folder else target
                moved(call.scene, source, target, call.state, by_git=True)


def moved(scene: Scene, source: str, target: str, state: State, by_git: bool = False) -> None:
    """Uncommitted work goes with its file, and may be thrown away under the new name."""
    old, new = scene.checkout(source, state), scene.checkout(target, state)
    if not (old and scene.effects.policy(old)):
        return
    changes.note(View(old, state), "leave", specs=(_name_in(old, source),))
    if new and new.common == old.common:
        changes.note(View(new, state), "arrive", frozenset({STAGED} if by_git else ()), (_name_in(new, target),))


def _name_in(tree: Checkout, path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.relpath(os.path.join(os.path.realpath(folder), name), tree.root)


def rm(call: Call) -> None:
    options = call.options("f|force n|dry-run cached pathspec-from-file=")
    if not options.has("dry-run"):
        call.mutates()
        paths = specs(call, options.operands, options)
        if paths and options.has("cached"):
            changes.note(call.view, "untrack", TRACKED, paths)
        elif paths and options.has("force"):
            discard(call, TRACKED, paths)


def restore(call: Call) -> None:
    options = call.options("s|source= S|staged W|worktree p|patch pathspec-from-file= conflict=")
    paths = specs(call, options.operands, options)
    if not (paths or options.has("patch")):
        return
    if options.has("staged") and not options.has("worktree"):
        call.mutates()
        changes.note(call.view, "unstage", frozenset({STAGED}), paths)
    else:
        discard(call, TRACKED if options.has("staged") else frozenset({EDITED}), paths)


def checkout_index(call: Call) -> None:
    options = call.options("f|force a|all prefix= stdin")
    if options.has("force") and not options.has("prefix") and (options.operands or options.has("all", "stdin")):
        discard(call, frozenset({EDITED}), specs(call, options.operands or ["."]))


def read_tree(call: Call) -> None:
    call.mutates()
    if (options := call.options("reset n|dry-run")).has("reset") and options.has("u") and not options.has("dry-run"):
        discard(call, TRACKED)


def apply(call: Call) -> None:
    options = call.options("R|reverse check stat numstat cached p= C= directory= include= exclude=")
    if options.has("check", "stat", "numstat"):
        return
    call.mutates()
    if options.has("reverse") and not options.has("cached") and options.operands in ([], ["-"]):
        reversed_patch(call.scene, call.command, call.checkout, call.state)


def reversed_patch(scene: Scene, command: Command, checkout: Checkout | None, state: State) -> None:
    """`git diff | git apply -R`: the only copy of the patch is in the pipe."""
    names = tuple(line[6:].rstrip("\t") for line in command.stdin().splitlines() if line.startswith("+++ b/"))
    if names and checkout and scene.listed and scene.effects.policy(checkout):
        report(scene, command, checkout, command.cwd, changes.at_risk(View(checkout, state), TRACKED, names))


def clean(call: Call) -> Outcome | None:
    options = call.options("f|force n|dry-run i|interactive e|exclude= q|quiet")
    if options.has("dry-run"):
        return None
    call.mutates()
    forced = options.has("force") or call.view.setting("clean.requireforce") == "false"
    if not (call.policy and forced):
        return None
    paths = specs(call, options.operands or ["."])
    if len(options.values("force")) > 1 and (options.has("d") or options.operands) and options.has("x", "X"):
        _clean_ignored_trees(call, options, paths)
    ignores = _new_ignores(call) + options.values("exclude")
    if options.has("X") and not ignores:
        return None
    lost = changes.at_risk(call.view, frozenset({UNTRACKED}), paths)
    if lost and not (options.has("d") or options.operands):
        folders = call.checkout.ask("ls-files", "-z", "--others", "--exclude-standard", "--directory").split("\0")
        lost = [path for path in lost if not path.startswith(tuple(name for name in folders if name.endswith("/")))]
    if options.has("X"):
        lost = matching(ignores, lost)
    else:
        spared = set(matching(options.values("exclude"), lost))
        lost = [path for path in lost if path not in spared]
    # One -f leaves a nested repository alone, and `git status` shows one as a folder.
    lost = [path for path in lost if not path.endswith("/") or len(options.values("force")) > 1]
    report(call.scene, call.command, call.checkout, call.command.cwd, lost)
    return None


def _new_ignores(call: Call) -> list[str]:
    """The patterns in the ignore files that the script wrote."""
    places = (f"{call.checkout.root}/.gitignore", f"{call.checkout.common}/info/exclude")
    texts = [call.scene.read(path, call.state) for path in places if ("file", path) in call.state.world]
    return [line for text in texts for line in text.replace(UNKNOWN, "").splitlines() if line.strip()]


def _clean_ignored_trees(call: Call, options: Options, paths: tuple[str, ...]) -> None:
    """A second -f removes the working trees inside this one, and `git status` does not list those that are ignored."""
    for tree in call.checkout.siblings():
        if tree.root == call.checkout.root or not inside(tree.root, call.checkout.root):
            continue
        name = os.path.relpath(tree.root, call.checkout.root)
        is_spared = options.has("x") and matching(options.values("exclude"), [f"{name}/"])
        if not is_spared and (changes.selects(paths, name) or changes.selects(paths, f"{name}/")):
            lose_tree(call.scene, call.command, tree, call.state)


def lose_tree(scene: Scene, subject: object, tree: Checkout, state: State) -> None:
    if scene.effects.policy(tree):
        report(scene, subject, tree, state.cwd, changes.at_risk(View(tree, state), EVERYTHING))


def deleted(scene: Scene, subject: object, path: str, checkout: Checkout | None, state: State) -> None:
    """Judge a deletion. One file by name is ordinary work; a whole working tree, or all that git lists, is not."""
    if scene.effects.hazards:
        return
    if scene.is_folder(path, state):
        for tree in scene.trees_in(path, state):
            lose_tree(scene, subject, tree, state)
    is_from_git = scene.listed and os.path.basename(path) not in scene.text
    if is_from_git and checkout and scene.effects.policy(checkout):
        lost = changes.at_risk(View(checkout, state), EVERYTHING, (os.path.relpath(path, checkout.root),))
        report(scene, subject, checkout, state.cwd, lost)


def overwritten(scene: Scene, command: Command, path: str, state: State) -> None:
    """`git show HEAD:file > file` is a checkout by other means."""
    checkout = scene.checkout(path, state)
    if checkout and {"show", "cat-file"} & set(command.argv) and scene.effects.policy(checkout):
        name = os.path.relpath(os.path.realpath(path), checkout.root)
        if command.argv[-1].endswith((f":{name}", f":./{os.path.basename(name)}")):
            lost = changes.at_risk(View(checkout, state), frozenset({EDITED}), (name,))
            report(scene, f"{command} > {name}", checkout, state.cwd, lost)
