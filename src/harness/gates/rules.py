"""Hold work that changes the rules which judge it."""

from __future__ import annotations

import re

from harness.config import SCENARIOS
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.globs import matching
from harness.text import digest, one_line

GATE = "rules"
RULE_FILES = (
    "/.harness",
    ".claude",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    ".mcp.json",
    "/.github/workflows",
    "/.github/actions",
    "/.gitlab-ci.yml",
    "/.circleci",
    "/.buildkite",
    "/azure-pipelines.yml",
    "/Jenkinsfile",
)
# The file that a shell line runs, itself or through an interpreter.
_PROGRAM = re.compile(
    r"""(?:^|[;&|(]|\b(?:\w*sh|python[\d.]*|node|tsx|bun|deno|ruby|perl|php|run|exec|source)(?:\s+-\S+)*\s)"""
    r"""(?=\s*(?:\w+=\S*\s+)*["']?(?:\./)?([^\s"';&|<>()]+))""",
    re.MULTILINE,
)


def touched(work: Work) -> list[str]:
    config = work.config
    # Compared without case, since on some systems claude.md is CLAUDE.md.
    folded = set(matching((pattern.lower() for pattern in RULE_FILES), (path.lower() for path in work.changed)))
    found = {path for path in work.changed if path.lower() in folded}
    found |= set(matching(config.data.get("protect", []), work.changed))
    # A reviewer's program runs in the work's checkout, so it would be the work's own version that judged.
    commands = [role.get("command", "") for name, role in config.data.get("roles", {}).items() if name != "worker"]
    found |= {path for command in commands for path in _PROGRAM.findall(command)} & set(work.changed)
    if scenarios := {path for path in found if path.startswith(f"{SCENARIOS}/")}:
        found -= (
            scenarios if config.browser_gates else set(work.repo.changed(work.base, work.head, only="A")) & scenarios
        )
    return sorted(found)


def report(work: Work) -> Report | None:
    if not (paths := touched(work)):
        return None
    # The content is in the summary, and so in the finding's id: approval of one change covers no other.
    content = digest(*(work.repo.resolve(f"{work.head}:{path}") or "deleted" for path in paths))[:8]
    summary = f"It changes the rules that judge work: {one_line(', '.join(paths))} (content {content})."
    return Report(GATE, findings=(Finding("P1", summary, hold="rules"),))
