"""The user's own `ask` and `deny` rules, which harness must not answer away.

Claude Code does not say why it asks, so they are matched here. Both refuse, since nobody is there to be asked.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from harness.guard.permits.denial import Denied, shown
from harness.guard.permits.spellings import readings
from harness.system.globs import are_patterns, matching
from harness.system.places import claude_home


@dataclass(frozen=True)
class UserRules:
    rules: list[str]
    roots: list[Path]  # the folders that a relative path in a rule may mean

    def check_tool(self, tool: str, host: str = "") -> None:
        for rule in self.rules:
            is_server = rule.startswith("mcp__") and tool.startswith(f"{rule}__")
            if is_server or fnmatchcase(tool, rule.removesuffix("(*)")) or fnmatchcase(f"{tool}(domain:{host})", rule):
                raise _denied(tool, rule)

    def check_command(self, argv: list[str]) -> None:
        """Another spelling is allowed as the same command, so it is refused as the same command too."""
        typed = [" ".join(words) for words in readings(argv)]
        for rule, content in self._of("Bash"):
            words = (f"{content[:-2]} *" if content.endswith(":*") else content).replace("[", "[[]").split()
            patterns = [" ".join(each) for each in readings(words)] if words else []
            patterns += [pattern.removesuffix(" *") for pattern in patterns]
            if any(fnmatchcase(text, pattern) for text in typed for pattern in patterns):
                raise _denied(shown(argv), rule)

    def check_path(self, path: Path, *tools: str) -> None:
        for rule, content in self._of(*tools):
            for base, pattern in self._anchored(content):
                name = os.path.relpath(path, os.path.realpath(base))
                if not name.startswith("../") and are_patterns(pattern) and matching([pattern], [name]):
                    raise _denied(str(path), rule)

    def _of(self, *tools: str) -> Iterator[tuple[str, str]]:
        for rule in self.rules:
            tool, _, content = rule.removesuffix(")").partition("(")
            if tool in tools and content:
                yield rule, content.replace("\\(", "(").replace("\\)", ")")

    def _anchored(self, content: str) -> list[tuple[Path, str]]:
        """A rule's path as folders, each with a .gitignore pattern."""
        if content.startswith("//"):
            return [(Path("/"), content[1:])]
        if content.startswith("~/"):
            return [(Path.home(), content[1:])]
        bases = [*self.roots, claude_home()] if content.startswith("/") else self.roots
        return [(base, content.removeprefix("./")) for base in bases]


def _denied(subject: str, rule: str) -> Denied:
    return Denied(f"{subject} falls under the user's own rule {rule}, which only they can change.")
