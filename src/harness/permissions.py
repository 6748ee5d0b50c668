"""The Claude Code permission rules that a mission needs in order to run with nobody there."""

from __future__ import annotations

import json
import re
from fnmatch import fnmatchcase

from harness.config import Config
from harness.git import Repo
from harness.places import claude_home

HARNESS = "Bash(harness *)"
WORKTREE_EDITS = "Edit(/.claude/worktrees/**)"
_GIT = ("add", "commit", "status", "diff", "log", "show", "rm", "mv", "restore", "checkout", "reset", "merge")
# A worker runs single tests too, so a runner's rule leaves its arguments open.
_RUNNER = re.compile(r".*?(?:^|\s)(?:pytest|unittest|jest|vitest|--test|(?:go|cargo|bun) test)(?=\s|$)")
_SEPARATE = re.compile(r"""(?:"[^"]*"|'[^']*'|[<>]&|[^;&|\n])+""")


def rules(config: Config) -> list[str]:
    lines = config.commands.values()
    commands = [part.strip() for line in (*lines, config.data.get("setup", "")) for part in _SEPARATE.findall(line)]
    patterns = [f"{runner[0]} *" if (runner := _RUNNER.match(command)) else command for command in commands if command]
    patterns = [*(f"git {verb} *" for verb in _GIT), *patterns, *config.data.get("allow", [])]
    escaped = [re.sub(r"([\\()])", r"\\\1", pattern) for pattern in patterns]
    return list(dict.fromkeys([HARNESS, WORKTREE_EDITS, *(f"Bash({pattern})" for pattern in escaped)]))


def missing(repo: Repo, config: Config) -> list[str]:
    """The rules that the user's and the project's settings do not allow, or take back with `ask` or `deny`."""
    user = claude_home()
    listed: dict[str, list[str]] = {"allow": [], "ask": [], "deny": []}
    for file in (user / "settings.json", *(repo.root / f".claude/settings{part}.json" for part in ("", ".local"))):
        try:
            found = json.loads(file.read_bytes())["permissions"]
            for kind, known in listed.items():
                known += [rule.replace(":*)", " *)") for rule in found.get(kind, [])]
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            continue  # Claude Code ignores a settings file that it cannot read, too

    def covered(rule: str, known: list[str]) -> bool:
        bare = [other.replace(" *)", ")") for other in known]
        return rule.partition("(")[0] in known or any(fnmatchcase(rule, o.replace("[", "[[]")) for o in known + bare)

    return [
        rule
        for rule in rules(config)
        if not covered(rule, listed["allow"]) or covered(rule, listed["ask"] + listed["deny"])
    ]
