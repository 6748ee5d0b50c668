"""Claude Code's own settings files."""

from __future__ import annotations

import json
from pathlib import Path

from harness.git import Repo
from harness.places import claude_home
from harness.record import Json

MANAGED = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))


def layers(repo: Repo) -> list[Json]:
    """The user's, the project's and the organisation's settings. A later one overrides an earlier one."""
    project = repo.home().root / ".claude"
    files = [claude_home() / "settings.json", project / "settings.json", project / "settings.local.json"]
    for folder in MANAGED:
        files += [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/*.json"))]
    found = []
    for file in files:
        try:
            settings = json.loads(file.read_bytes())
        except (OSError, ValueError):
            continue  # Claude Code ignores a settings file that it cannot read, too
        if isinstance(settings, dict):
            found.append(settings)
    return found


def is_sandboxed(repo: Repo) -> bool:
    """Whether they switch the Bash sandbox on."""
    enabled = False
    for settings in layers(repo):
        if isinstance(sandbox := settings.get("sandbox"), dict):
            enabled = bool(sandbox.get("enabled", enabled))
    return enabled
