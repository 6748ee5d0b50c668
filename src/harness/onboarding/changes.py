"""The files that `harness init` would write. Nothing is written until all of them are known."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field

from harness.agents import permissions
from harness.config import optin
from harness.config.loading import in_working_tree
from harness.config.settings import SCENARIOS, Config
from harness.config.validating import validated
from harness.knowledge.pages import KB, RULES
from harness.onboarding.detect import draft
from harness.onboarding.survey import is_within, parse_table
from harness.system.errors import BadInput
from harness.system.git import Repo

SETTINGS = ".claude/settings.json"
WORKTREES = ".claude/worktrees/"
# What `init` and the bootstrap interview write.
SET_UP = (
    *(optin.CONFIG_PATH, KB, RULES, SCENARIOS),
    *(SETTINGS, ".gitignore", ".prettierignore", "AGENTS.md", "CLAUDE.md"),
)


@dataclass
class Changes:
    config: Config
    files: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def plan(repo: Repo) -> Changes:
    path = repo.root / optin.CONFIG_PATH
    ignore: dict[str, list[str]] = {}
    if path.exists():
        changes = Changes(in_working_tree(repo))
    elif committed := optin.committed_config(repo):
        changes = Changes(Config.of(*committed))
    else:
        first = draft(repo)
        source, ignore = first.text.encode(), first.ignore
        config = Config.of(f"refs/heads/{first.data['branch']}", validated(source, optin.CONFIG_PATH))
        changes = Changes(config, {optin.CONFIG_PATH: source}, first.notes)
    changes.files |= _settings(repo, permissions.FOR_SESSIONS)
    unignored = [pattern for pattern in (WORKTREES, *ignore.get(".gitignore", ())) if not is_ignored(repo, pattern)]
    for name, lines in (ignore | {".gitignore": unignored}).items():
        changes.files |= _with_lines(repo, name, lines)
    return changes


def write(repo: Repo, changes: Changes) -> None:
    for name, content in changes.files.items():
        try:
            (repo.root / name).parent.mkdir(parents=True, exist_ok=True)
            (repo.root / name).write_bytes(content)
        except OSError as error:
            raise BadInput(f"Cannot write {name}: {error.strerror}. Mend that, then run: harness init --yes") from None


def uncommitted(repo: Repo) -> list[str]:
    """The set-up files that wait for a commit, whichever run wrote them. The config counts even if git ignores it."""
    dirty = [line[3:] for line in repo.names("status", "--porcelain", "--no-renames", "-uall", "--", *SET_UP)]
    dirty += repo.names("ls-files", "--others", "--", optin.CONFIG_PATH)
    return [name for name in SET_UP if any(is_within(path, name) for path in dirty)]


def is_ignored(repo: Repo, pattern: str) -> bool:
    """Whether git ignores what a line of .gitignore would."""
    sample = pattern.replace("*", "any") + ("any" if pattern.endswith("/") else "")
    return repo.attempt("check-ignore", "--quiet", "--", sample).returncode == 0


def _settings(repo: Repo, rules: list[str]) -> dict[str, bytes]:
    path = repo.root / SETTINGS
    settings = parse_table(repo.root, SETTINGS) if path.exists() else {}
    granted = settings.setdefault("permissions", {})
    allowed = granted.setdefault("allow", []) if isinstance(granted, dict) else None
    if not isinstance(allowed, list):
        raise BadInput(f'{SETTINGS}: permissions: It must look like {{"allow": [...]}}. Mend it, then run this again.')
    if not (new := [rule for rule in rules if rule not in allowed]):
        return {}
    allowed += new
    before = path.read_bytes() if path.exists() else b""
    # A new file is laid out as the project's formatter is likely to want it, or the lint gate would fail on it.
    package = repo.root / "package.json"
    indent = re.search(rb'\n([ \t]+)"', before or (package.read_bytes() if package.is_file() else b""))
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    if not before:
        text = re.sub(r"(?s)\[.*\]", lambda _: json.dumps(allowed), text)
    return {SETTINGS: text.encode(errors="backslashreplace").replace(b"\n", _newline(before))}


def _with_lines(repo: Repo, name: str, wanted: list[str]) -> dict[str, bytes]:
    path = repo.root / name
    before = path.read_bytes() if path.exists() else b""
    if not (new := [line.encode() for line in wanted if line.encode() not in before.splitlines()]):
        return {}
    lines = [b"", *new] if before and not before.endswith(b"\n") else new
    return {name: before + b"".join(line + _newline(before) for line in lines)}


def _newline(content: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in content else b"\n"
