"""What one run of a suite showed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

Test = tuple[str, str]  # its file in the repository, where known, and its name there; no name means the whole file

JUNIT = "JUnit"  # stands for any runner whose results come from such a file
MAVEN, GRADLE, AUTOMAKE = "Maven", "Gradle", "Automake"


class Case(NamedTuple):
    file: str
    name: str
    outcome: str  # passed, failed, skipped, or flaky: the runner itself tried it again, and it passed
    message: str = ""


def label(test: Test) -> str:
    return "::".join(part for part in test if part not in ("", ".")) or "the suite"


@dataclass(frozen=True)
class Run:
    # Real suites repeat names, so these hold repeats and are compared by count.
    passed: Counter[Test] = field(default_factory=Counter)
    failed: Counter[Test] = field(default_factory=Counter)
    skipped: Counter[Test] = field(default_factory=Counter)
    flaky: Counter[Test] = field(default_factory=Counter)  # among `passed`, having failed once
    messages: dict[Test, str] = field(default_factory=dict)
    runners: list[str] = field(default_factory=list)  # that began
    unfinished: list[str] = field(default_factory=list)  # that never came to their end
    passes: list[int] = field(default_factory=list)  # for each time that a runner began
    status: int = 0
    timed_out: bool = False
    output: str = ""  # its last part
    seconds: float = 0.0
    printed: list[tuple[str, int]] = field(default_factory=list)  # the counts in its output, if no runner was read

    @classmethod
    def of(cls, cases: Iterable[Case], **rest: Any) -> Run:
        run = cls(**rest)
        for file, name, outcome, message in cases:
            getattr(run, outcome)[file, name] += 1
            if outcome == "flaky":
                run.passed[file, name] += 1
            if outcome == "failed":
                run.messages[file, name] = message
        return run

    @cached_property
    def tests(self) -> Counter[Test]:
        return self.passed + self.failed + self.skipped

    @cached_property
    def files(self) -> set[str]:
        return {file for file, _ in self.tests}

    @property
    def whole(self) -> bool:
        """It gave results, and was not cut short."""
        return bool(self.tests) and not self.unfinished and not self.timed_out

    @property
    def ended_by_failures(self) -> bool:
        """Whether red tests may have cut the command short, since some runners cannot be made to exit 0."""
        return bool(self.status and self.failed) and not {JUNIT, GRADLE, AUTOMAKE}.isdisjoint(self.runners)

    def explain(self, test: Test) -> str:
        """Why a test failed. A compiler's errors belong to no test, so they are only in the output."""
        return self.messages.get(test) or self.output

    def to_json(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {
            name: {"pairs": [[*test, item] for test, item in value.items()]} if isinstance(value, dict) else value
            for name, value in values.items()
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Run:
        run = cls(**{name: value for name, value in data.items() if not isinstance(value, dict)})
        for name, value in data.items():
            if isinstance(value, dict):
                dict.update(getattr(run, name), (((file, test), item) for file, test, item in value["pairs"]))
        return run
