"""Claude Code's own settings files."""

from __future__ import annotations

import json
import os
from pathlib import Path

from harness.system.git import Repo
from harness.system.places import claude_home
from harness.system.record import Json

MANAGED = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))


def layers(repo: Repo) -> list[Json]:
    """The user's, the project's, the session's and the organisation's settings. A later one overrides."""
    project = repo.home().root / ".claude"
    own = [claude_home() / "settings.json", project / "settings.json", project / "settings.local.json"]
    managed = [
        file for top in MANAGED for file in (top / "managed-settings.json", *top.glob("managed-settings.d/*.json"))
    ]
    return [*map(_read, own), _of_the_session(), *map(_read, managed)]


def held_back(repo: Repo) -> dict[str, list[str]]:
    """The `ask` and `deny` rules. A worktree lacks the local ones."""
    found = layers(repo)
    return {kind: [rule for settings in found for rule in _rules(settings, kind)] for kind in ("ask", "deny")}


def marketplace(name: str) -> Json | None:
    """Its entry among those that the user has added."""
    found = _read(claude_home() / "plugins/known_marketplaces.json").get(name)
    return found if isinstance(found, dict) else None


def session_has_rules() -> bool:
    """Whether this Claude Code was started with `ask` or `deny` rules that no other process would find."""
    settings = _of_the_session()
    return bool(_rules(settings, "ask") or _rules(settings, "deny") or _flag("--disallowedTools", "--disallowed-tools"))


def is_sandboxed(repo: Repo) -> bool:
    """Whether they switch the Bash sandbox on."""
    enabled = False
    for settings in layers(repo):
        if isinstance(sandbox := settings.get("sandbox"), dict):
            enabled = bool(sandbox.get("enabled", enabled))
    return enabled


def _rules(settings: Json, kind: str) -> list[str]:
    try:
        return [rule for rule in settings["permissions"][kind] if isinstance(rule, str)]
    except (LookupError, TypeError):
        return []


def _of_the_session() -> Json:
    value = _flag("--settings")
    if value.lstrip().startswith("{"):
        return _parse(value.encode())
    return _read(Path(os.environ.get("CLAUDE_PROJECT_DIR", ""), value)) if value else {}


def _flag(*names: str) -> str:
    """The value of a flag of the Claude Code whose hook this process is."""
    import psutil  # noqa: PLC0415 - slow to load

    try:
        words = psutil.Process(int(os.environ["CLAUDE_PID"])).cmdline()
    except (KeyError, ValueError, psutil.Error):
        return ""
    for word, following in zip(words, [*words[1:], ""], strict=True):
        name, equals, value = word.partition("=")
        if name in names:
            return value if equals else following
    return ""


def _read(file: Path) -> Json:
    try:
        return _parse(file.read_bytes())
    except OSError:
        return {}


def _parse(source: bytes) -> Json:
    try:
        settings = json.loads(source)
    except ValueError:
        return {}  # Claude Code ignores settings that it cannot read, too
    return settings if isinstance(settings, dict) else {}
