"""The environment that a checkout inherits: where its search paths lead, and which of it could change a result."""

from __future__ import annotations

import json
import os
import re
import shutil
from pathlib import Path

from harness.config.settings import Config
from harness.system.git import Repo, clean_environment
from harness.system.places import claude_home, plugin_root
from harness.system.text import digest
from harness.workspaces import provision

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV")
_INTERPRETERS = ("python3", "node", "go", "ruby", "java")
_ANY_CHECKOUT = "/checkout"
# These say who is asking, and through what. Any other variable may change what a command does.
_INCIDENTAL = re.compile(
    # harness and Claude Code
    r"HARNESS_\w+|PORT|CLAUDE\w*|AI_AGENT|OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE|COREPACK_ENABLE_AUTO_PIN"
    r"|BASH_\w+_TIMEOUT_MS|NoDefaultCurrentDirectoryInExePath|GIT_CONFIG_(COUNT|PARAMETERS|KEY_\d+|VALUE_\d+)"
    # its sandbox
    r"|SANDBOX_RUNTIME|TMPDIR|TMPPREFIX|(?i:\w+_proxy(_\w+)?)|GIT_SSH_COMMAND|\w*DISABLE_\w*COMPILE_CACHE"
    # the shell and the terminal
    r"|_|SHELL|SHLVL|PWD|OLDPWD|PS\d|COLUMNS|LINES|(GIT_)?(EDITOR|PAGER)|VISUAL|COLORTERM|LS_?COLORS|GPG_TTY|WINDOWID"
    r"|STY|(TERM|TMUX)(_\w+)?|(SSH|XDG_SESSION|ITERM|VSCODE|KITTY|WEZTERM|WT|STARSHIP|ATUIN)_\w+"
)
_INCIDENTAL_SETTINGS = ("core.excludesFile", "safe.directory", "http.proxy", "credential.")


def pointing_at(path: Path, homes: list[Path]) -> dict[str, str]:
    """The inherited search paths that lead into one of `homes`, led to the same files under `path`."""
    found = {}
    for name in _SEARCH_PATHS:
        entries = []
        for entry in os.environ.get(name, "").split(":"):
            moved = _moved(entry, homes, path)
            entries.append(moved or entry)
            if moved and name == "PATH":
                entries.append(entry)  # a program that git ignores is still needed, and is only there
        if (value := ":".join(entries)) != os.environ.get(name, ""):
            found[name] = value
    return found


def for_worker(repo: Repo, path: Path) -> dict[str, str]:
    """With the user's virtual environment active, a worker's `pip install` would change it for everyone."""
    return pointing_at(path, [home.resolve() for home in repo.worktrees()])


def fingerprint(repo: Repo, config: Config) -> str:
    """Differs between two environments that could give different results, whichever checkout each is in."""
    homes = [home.resolve() for home in repo.worktrees()]
    inherited = clean_environment()
    own = {"HARNESS_WORKSPACE": "workspace", "PORT": "0", "PWD": _ANY_CHECKOUT}
    found = inherited | provision.configured_variables(config, inherited | own)
    for name in config.databases:
        found.pop(name, None)
    for name in found.keys() & {*_SEARCH_PATHS, *config.env}:
        found[name] = _anywhere(found[name], homes)
    relevant = {name: value for name, value in found.items() if not _INCIDENTAL.fullmatch(name)}
    # An interpreter that was upgraded in place has the same path.
    programs = [shutil.which(name, path=found.get("PATH")) for name in _INTERPRETERS]
    built = [os.stat(program).st_mtime_ns for program in programs if program]
    return digest(json.dumps([relevant, _git_settings(inherited), built], sort_keys=True))


def _moved(entry: str, homes: list[Path], path: Path) -> str | None:
    if not os.path.isabs(entry) or "site-packages" in Path(entry).parts:
        return None
    real = Path(entry).resolve()
    containing = [home for home in homes if real.is_relative_to(home)]
    if not containing:
        return None
    innermost = max(containing, key=lambda home: len(home.parts))
    return str(path / real.relative_to(innermost))


def _anywhere(search_path: str, homes: list[Path]) -> str:
    entries = []
    for entry in search_path.split(":"):
        if os.path.isabs(entry):
            real = Path(entry).resolve()
            if real == plugin_root() / "bin" or real.is_relative_to(claude_home().resolve()):
                continue
            entry = _moved(entry, homes, Path(_ANY_CHECKOUT)) or str(real)
        entries.append(entry)
    return ":".join(dict.fromkeys(entries))


def _git_settings(inherited: dict[str, str]) -> list[str]:
    """The settings given in variables, without those that a workspace or the sandbox adds."""
    keys = sorted(name for name in inherited if name.startswith("GIT_CONFIG_KEY_"))
    settings = [f"{inherited[key]}={inherited.get(key.replace('KEY', 'VALUE'), '')}" for key in keys]
    settings += re.findall(r"'(\S.*?)'(?: |$)", inherited.get("GIT_CONFIG_PARAMETERS", ""))
    return [setting for setting in settings if not setting.startswith(_INCIDENTAL_SETTINGS)]
