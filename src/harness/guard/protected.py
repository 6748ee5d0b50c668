"""The files that an agent may not write: git's hooks and refs, harness's state, and the host's settings."""

from __future__ import annotations

import os

from harness.guard import files, switches
from harness.guard.checkout import Checkout, inside
from harness.guard.git import discards, hooks
from harness.guard.policy import Policy
from harness.guard.scene import Scene
from harness.guard.shell.state import State, Text


def judge(scene: Scene, subject: object, path: str, how: str, state: State, content: Text | None) -> None:
    # Deleting a link leaves its target alone, and writing to one does not.
    folder, name = os.path.split(path)
    real = os.path.join(os.path.realpath(folder), name) if how in files.GONE else os.path.realpath(path)
    effects = scene.effects
    checkout = scene.checkout(os.path.dirname(real) if os.path.islink(real) else real, state)
    may_be_settings = "claude" in path.lower() or "settings" in name
    if may_be_settings and (fact := switches.in_file(scene, path, how, state, content)):
        effects.flag("settings", checkout if effects.policy(checkout) else effects.home, subject, fact)
    if checkout and (policy := effects.policy(checkout)):
        for found in (_in_repository(checkout, policy, real, how), _in_repository(checkout, policy, path, how)):
            if found:
                effects.flag(found[0], checkout, subject, found[1])
    if how == files.DELETE and not os.path.islink(real):
        discards.deleted(scene, subject, real, checkout, state)


def _in_repository(checkout: Checkout, policy: Policy, path: str, how: str) -> tuple[str, str] | None:
    def hits(name: str) -> bool:
        target = f"{checkout.common}/{name}"
        return inside(path, target) or (how in files.GONE and inside(target, path) and os.path.exists(target))

    if how in files.GONE and path == checkout.common:
        return "internals", "remove the repository's history"
    if inside(path, checkout.common):
        if hits("harness") or hits("refs/harness"):
            return "state", "change harness's own records"
        if hits(f"refs/heads/{policy.branch}") or hits("packed-refs") or hits("reftable"):
            return "move", f"move {policy.branch} without the door"
        if any(map(hits, ("config", "HEAD", "refs/stash", "logs/refs/stash"))) and how != files.CREATE:
            return "internals", f"rewrite git's own {os.path.relpath(path, checkout.common)}"
    return ("hook", "disable or replace a git hook") if _harms_hook(checkout, policy, path, how) else None


def _harms_hook(checkout: Checkout, policy: Policy, path: str, how: str) -> bool:
    folder = hooks.folder(checkout, policy.hooks)
    is_near = inside(path, folder) or inside(folder, path) or ".husky" in path
    if how in (files.CREATE, files.FOLDER) or path == checkout.root or not is_near:
        return False
    # Hooks kept in the working tree are source code: editing them is ordinary work, and is reviewed.
    if how == files.CHANGE and not (inside(path, checkout.common) or "/.husky/_/" in path):
        return False
    active = hooks.active(folder) + hooks.active(f"{checkout.root}/.husky")
    return any(inside(hook, path) for hook in active)
