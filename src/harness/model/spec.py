"""What a task asks for."""

from __future__ import annotations

from dataclasses import dataclass, field

from harness.system.record import Json, from_json

SCAFFOLD = "scaffold"  # the kind of the task that creates the project


@dataclass(frozen=True)
class Criterion:
    text: str
    test: str | None = None  # the name of the test that proves it
    number: str = ""  # its number in the contract, if it comes from there


@dataclass(kw_only=True)
class Spec:
    """The rest of a task's entry in the plan (schemas/plan.json), and what harness adds to that."""

    description: str = ""
    kind: str = ""
    criteria: list[Criterion] = field(default_factory=list)
    covers: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    changes_tests: list[str] = field(default_factory=list)
    shares: list[str] = field(default_factory=list)
    lock: str = ""
    verify: str = ""
    output: Json = field(default_factory=dict)  # the JSON Schema of one result
    unique: list[str] | None = None  # the fields that tell results apart
    each: Json = field(default_factory=dict)  # this and `ask` are gone once the plan is spread out
    ask: str = ""

    fan: str = ""  # the fan-out that it is a copy or the first slice of
    item: str = ""  # what this copy works on
    question: str = ""  # for a person to answer
    terms: Json = field(default_factory=dict)  # what the evaluator holds it to
    fixes: str = ""  # the stage whose failed evaluation it mends
    every: str = ""  # how often a loop runs
    summary: str | None = None  # a session's own account of its change
    head: str = ""  # where the person's branch stood when it was shipped
    landed: list[str] = field(default_factory=list)  # commits of that branch that earlier squashes have merged

    @classmethod
    def of_entry(cls, entry: Json) -> Spec:
        return from_json(cls, {key: entry[key] for key in entry if key not in ("id", "title", "needs", "stage")})

    @property
    def change_kind(self) -> str:
        return "feature" if self.is_scaffold else self.kind or "feature"

    @property
    def is_scaffold(self) -> bool:
        return self.kind == SCAFFOLD
