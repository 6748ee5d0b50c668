"""The Claude Code permission rules that a mission needs in order to run with nobody there."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from harness.config import Config
from harness.git import Repo
from harness.places import claude_home
from harness.text import one_line

HARNESS = "Bash(harness *)"
WORKTREE_EDITS = "Edit(/.claude/worktrees/**)"
_MANAGED = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
_GIT = ("add", "commit", "status", "diff", "log", "show", "rm", "mv", "restore", "checkout", "reset", "merge")
# A worker runs single tests too, so a runner's rule leaves its arguments open.
_RUNNER = re.compile(r".*?(?:^|\s)(?:pytest|unittest|jest|vitest|--test|(?:go|cargo|bun) test)(?=\s|$)")
_SEPARATE = re.compile(r"""(?:"[^"]*"|'[^']*'|[<>]&|[^;&|\n])+""")


READ_ONLY = "You may run your role's `harness` commands, and read with git and the usual text tools."


def gate_lines(config: Config) -> list[str]:
    """The shell lines that the gates run, and so a worker may."""
    servers = [gate.options["serve"] for gate in config.browser_gates if "serve" in gate.options]
    return [*config.commands.values(), *servers]


def what_workers_may_run(config: Config, allow: list[str]) -> str:
    """For a worker's brief, and for each refusal."""
    lines = [
        "- Your `harness` commands, and git in your workspace, except for pushing.",
        "- File and text tools (cat, grep, find, sed, mkdir, mv, rm...) in your workspace and on scratch files in /tmp,"
        " with pipes, loops and heredocs.",
        "- Your own dev server on $PORT, `curl` to it, and `kill` for it.",
    ]
    if checks := gate_lines(config):
        lines.append(f"- The gates' commands and their runners, with any arguments: {quoted(checks)}")
    if extra := [*filter(None, [config.data.get("setup")]), *allow]:
        lines.append(f"- Also: {quoted(extra)}")
    return "\n".join(
        [
            "You may run:",
            *lines,
            "Anything else is refused at once, inline programs such as `python -c` and `node -e` included: edit with "
            "the Edit tool, and try code out in a test. If the task cannot be done without a refused command, commit "
            "what you have and stop without submitting. The person is then asked.",
        ]
    )


def quoted(commands: list[str]) -> str:
    return ", ".join(f"`{one_line(command, 300)}`" for command in dict.fromkeys(commands))


def held_back(repo: Repo) -> dict[str, list[str]]:
    """The `ask` and `deny` rules of the user's and the project's settings. A worktree lacks the local ones."""
    project = repo.home().root / ".claude"
    files = [claude_home() / "settings.json", project / "settings.json", project / "settings.local.json"]
    for folder in _MANAGED:
        files += [folder / "managed-settings.json", *folder.glob("managed-settings.d/*.json")]
    found: dict[str, list[str]] = {"ask": [], "deny": []}
    for file in files:
        # Claude Code ignores a settings file that it cannot read, too.
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            listed = json.loads(file.read_bytes())["permissions"]
            for kind, rules in found.items():
                rules.extend(rule for rule in listed.get(kind, []) if isinstance(rule, str))
    return found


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
