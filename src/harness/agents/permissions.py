"""What a mission's agents may do, in words. `guard.permits` decides each call."""

from __future__ import annotations

from harness.config.settings import Config
from harness.system.text import one_line

HARNESS = "Bash(harness *)"
# What `init` allows, so that planning and `iterate` do not ask the person at every step. A mission needs none.
FOR_SESSIONS = [HARNESS, "Edit(/.claude/worktrees/**)"]
READ_ONLY = "You may run your role's `harness` commands, and read with git and the usual text tools."


def gate_lines(config: Config) -> list[str]:
    """The shell lines that the gates run, and so a worker may."""
    servers = [gate.serve for gate in config.browser_gates if gate.serve]
    return [*config.commands.values(), *servers]


def what_workers_may_run(config: Config, allow: list[str], verify: str) -> str:
    """For a worker's brief, and for each refusal."""
    lines = [
        "- Your `harness` commands, and git in your workspace, except for pushing.",
        "- File and text tools (cat, grep, find, sed, mkdir, mv, rm...) in your workspace and on scratch files in /tmp,"
        " with pipes, loops and heredocs.",
        "- Your own dev server on $PORT, `curl` to it, and `kill` for it.",
    ]
    if checks := [*gate_lines(config), *filter(None, [verify])]:
        lines.append(f"- The gates' commands and their runners, with any arguments: {quoted(checks)}")
    if extra := [*filter(None, [config.setup]), *allow]:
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


def for_approval(config: Config) -> list[str]:
    lines = [
        "Without asking, workers may use git, file tools in their workspace, their own dev server and the gates' "
        "commands. Anything else is refused, and a task that cannot do without it asks you."
    ]
    if allow := list(config.allow):
        lines.append(f"The config also lets them run: {quoted(allow)}")
    return lines


def quoted(commands: list[str]) -> str:
    return ", ".join(f"`{one_line(command, 300)}`" for command in dict.fromkeys(commands))
