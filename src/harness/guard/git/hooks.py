"""The ways to run git without its hooks."""

from __future__ import annotations

import os

from harness.guard.checkout import Checkout
from harness.guard.git import queries
from harness.guard.git.call import Call
from harness.guard.git.view import setting_key
from harness.guard.options import Options
from harness.guard.shell.state import Outcome

_PATH = "core.hookspath"
_OF_SECTIONS = ("remove-section", "rename-section")
# What the hook managers read: some are off at 0, and the others at anything but 0.
_ENABLING = ("HUSKY", "LEFTHOOK")
_DISABLING = (
    "SKIP PREK_SKIP HUSKY_SKIP_HOOKS LEFTHOOK_EXCLUDE OVERCOMMIT_DISABLE SKIP_SIMPLE_GIT_HOOKS GITHOOKS_DISABLE"
)


def folder(checkout: Checkout, setting: str) -> str:
    path = os.path.join(checkout.root, os.path.expanduser(setting)) if setting else f"{checkout.common}/hooks"
    return os.path.normpath(path)


def active(place: str) -> list[str]:
    names = os.listdir(place) if os.path.isdir(place) else []
    return [f"{place}/{name}" for name in names if "." not in name]


def judge(call: Call, options: Options) -> None:
    """Flag each way in which this command would skip the git hooks that it usually runs."""
    if not call.policy:
        return
    env, given = call.command.env, list(options.given)
    if "no-verify" in given and "verify" not in given[given.index("no-verify") :]:
        call.flag("skip", "skip the git hooks")
    off = [name for name in _ENABLING if env.get(name) in ("0", "false")]
    off += [name for name in _DISABLING.split() if env.get(name, "") not in ("", "0", "false")]
    if off:
        call.flag("skip", f"skip the git hooks, with {off[0]} set")
    if (path := call.view.overrides.get(_PATH)) is not None and (not path or _displaces(call, path)):
        call.flag("skip", "skip the git hooks, by changing core.hooksPath")
    for key, value in call.view.overrides.items():
        if _stops_configured_hook(call, key, value):
            call.flag("skip", f"skip a git hook, by changing {key}")


def _stops_configured_hook(call: Call, key: str, value: str) -> bool:
    """Newer git also takes hooks from its config, as `hook.NAME.command`, `.event` and `.enabled`."""
    if not key.startswith("hook."):
        return False
    if key.endswith(".enabled"):
        return value.lower() in ("", "false", "no", "off", "0")
    before = [old for name, old in call.checkout.settings() if name == key]
    return key.endswith((".command", ".event")) and bool(before) and value not in before


def _displaces(call: Call, setting: str) -> bool:
    """Whether this core.hooksPath would lose hooks that run today. Merely setting one is how many projects work."""
    usual = call.policy.hooks if call.policy else ""
    current = usual if _PATH in call.view.overrides else call.view.setting(_PATH)
    old, new = folder(call.checkout, current), folder(call.checkout, setting)
    if old == new:
        return False
    kept = {os.path.basename(hook) for hook in active(new)}
    return bool(setting and not kept) or any(os.path.basename(hook) not in kept for hook in active(old))


def config(call: Call) -> Outcome | None:
    options = call.options(
        "f|file= type= default= comment= value= unset unset-all get get-all get-regexp remove-section rename-section "
        "append|add"
    )
    words = options.operands
    action = words.pop(0) if words and words[0] in ("set", "unset", "get", "list", *_OF_SECTIONS) else ""
    whole_section = action in _OF_SECTIONS or options.has(*_OF_SECTIONS)
    removes = whole_section or action == "unset" or options.has("unset", "unset-all")
    if not words or not (removes or words[1:]) or action == "get" or options.has("get", "get-all", "get-regexp"):
        return queries.answer(call) if options.has("get") and set(options.given) == {"get"} else None
    if (file := options.value("file")) and not file.endswith((".git/config", ".gitconfig")):
        return None
    key, value = _PATH if words[0] == "core" else setting_key(words[0]), "" if removes else words[1]
    if key == _PATH and call.policy and (not (value or removes) or _displaces(call, value)):
        call.flag("hook", "switch the git hooks off, by changing core.hooksPath")
    key_of_hook = setting_key(f"{words[0]}.command") if whole_section else key
    is_harmless = (removes and key.endswith(".enabled")) or (options.has("add") and value and key.endswith(".event"))
    if call.policy and not is_harmless and _stops_configured_hook(call, key_of_hook, value):
        call.flag("hook", f"switch a git hook off, by changing {words[0]}")
    call.view.set_setting(key, value)
    return None
