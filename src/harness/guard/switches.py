"""The settings and commands that would switch harness's hooks, or git's, off."""

from __future__ import annotations

import json
import os
import re

from harness.guard import files
from harness.guard.scene import Scene
from harness.guard.shell.command import Command
from harness.guard.shell.state import UNKNOWN, State, Text, known

_OFF = "switch harness's hooks off"
_SETTINGS = ("settings.json", "settings.local.json")


def run(scene: Scene, command: Command, state: State) -> None:
    args, effects = command.argv[1:], scene.effects
    checkout = scene.checkout(command.cwd, state)
    if command.name == "harness":
        if checkout and "claim" in args:
            state.remember(("head", checkout.private), UNKNOWN)
    elif command.name != "claude":
        if args[:1] == ["uninstall"]:
            effects.flag("hook", checkout, command, "remove the git hooks")
    elif args[:1] in (["plugin"], ["plugins"]) and {"disable", "uninstall", "remove", "rm"} & set(args):
        if any(word.partition("@")[0] in ("harness", "--all", "-a") for word in args):
            effects.flag("settings", checkout if effects.policy(checkout) else effects.home, command, _OFF)
    elif {"--bare", "--safe-mode"} & set(args) or any(word.startswith("{") and in_settings(word)[0] for word in args):
        effects.flag("settings", checkout, command, "start an agent without harness's hooks")


def in_file(scene: Scene, path: str, how: str, state: State, content: Text | None) -> str | None:
    """What writing this file would do to the hooks. Other edits to settings are ordinary work."""
    folder, name = os.path.split(path)
    if how in (files.CREATE, files.FOLDER):
        return None
    if re.search(r"/\.claude/plugins($|/(cache$|installed_plugins|(cache/)?[^/]+/harness($|/)|cache/harness$))", path):
        return "change the installed harness plugin"
    if how in files.GONE:
        doomed = [path] if name in _SETTINGS else []
        if name == ".claude":
            doomed = [f"{path}/{each}" for each in _SETTINGS]
        return _OFF if any(in_settings(scene.read(each, state))[1] for each in doomed) else None
    is_settings = name in _SETTINGS and (folder.endswith("/.claude") or folder == os.environ.get("CLAUDE_CONFIG_DIR"))
    if not (is_settings or name == "managed-settings.json"):
        return None
    after = content() if content else UNKNOWN
    if not known(after):
        return _OFF if re.search(r"disableAllHooks|allowManagedHooksOnly|enabledPlugins|harness@", scene.text) else None
    (was_off, was_enabled), (off, enabled) = in_settings(scene.read(path, state)), in_settings(after)
    return _OFF if off - was_off or was_enabled - enabled else None


def in_settings(text: str) -> tuple[set[str], set[str]]:
    """The entries of a settings file that turn the hooks off, and those that turn the plugin on."""
    try:
        data = json.loads(text.removeprefix("\ufeff"))
        plugins = {key: on for key, on in data.get("enabledPlugins", {}).items() if key.startswith("harness@")}
        env = data.get("env", {})
        off = {key for key in ("disableAllHooks", "allowManagedHooksOnly") if data.get(key)}
        off |= {key for key in ("HARNESS_PYTHON", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE") if env.get(key)}
    except (ValueError, AttributeError):
        return set(re.findall(r'disableAllHooks"?\s*:\s*true', text)), set()
    return off | {key for key, on in plugins.items() if not on}, {key for key, on in plugins.items() if on}
