"""What the gates are asked to judge."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from harness.config import Config, Gate
from harness.git import Repo
from harness.globs import matching


@dataclass(frozen=True)
class Promise:
    """What the plan says of one task's tests."""

    task: str
    needs_failing_test: bool = False  # a feature or a fix
    tests: tuple[str, ...] = ()  # named by its criteria
    changes_tests: tuple[str, ...] = ()
    verify: str = ""


@dataclass(frozen=True)
class Work:
    repo: Repo
    config: Config
    base: str  # the tip of the branch that the work would land on
    head: str  # the work merged with that tip
    commits: tuple[str, ...]  # the work's own heads: one, or several in a batch at the door
    promises: tuple[Promise, ...] = ()  # none for a plain branch
    at_door: bool = False

    @cached_property
    def changed(self) -> list[str]:
        return self.repo.changed(self.base, self.head)

    def touches(self, gate: Gate) -> bool:
        return not gate.paths or bool(matching(gate.paths, self.changed))
