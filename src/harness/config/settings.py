"""A validated config as typed values, with its defaults. A field has the name of its key in schemas/config.json."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from harness.config import optin
from harness.model.role import Role
from harness.system.errors import BadInput
from harness.system.git import Repo
from harness.system.record import Json

SCENARIOS = ".harness/scenarios"
GATE_SECONDS = 1800

Approver = Literal["human", "auto"]


class BranchGone(BadInput):
    """The protected branch was renamed or deleted while a command ran."""


@dataclass(frozen=True)
class Gate:
    name: str
    kind: str  # one of validating.KINDS, or that of a built-in gate
    needs: tuple[str, ...] = ()
    listed_paths: Sequence[str] = ()  # the key `paths`
    lock: str = ""
    timeout: float = GATE_SECONDS
    repairs: int | None = None
    only: Literal["door", ""] = ""
    written: Json = field(default_factory=dict)  # for this package alone, which digests and quotes it

    run: str = ""

    tests: str = ""
    junit: Sequence[str] | None = None  # with a list, even an empty one, the runners are left alone
    require: Sequence[str] = ()
    known_failures: Sequence[str] = ()
    test_files: Sequence[str] = ()

    agent: str = ""  # the reviewer's role

    serve: str = ""
    url: str | None = None
    deploy: str = ""
    teardown: str = ""
    seed: str = ""
    sign_in: str = ""
    ignore_requests: Sequence[str] = ()
    ignore_errors: Sequence[str] = ()
    start_timeout: float = 120
    step_timeout: float = 10

    @classmethod
    def of(cls, name: str, written: Json) -> Gate:
        values: Json = {**written, "needs": tuple(written["needs"])}
        values["timeout"] = float(written.get("timeout", GATE_SECONDS))
        paths = values.pop("paths", ())
        return cls(name, listed_paths=paths, written=written, **values)

    @property
    def paths(self) -> list[str]:
        """When the gate applies, and which changes void its verdict. Empty means everywhere."""
        paths = list(self.listed_paths)
        if paths and all(path.startswith("!") for path in paths):
            paths.insert(0, "**")  # a list that only leaves files out stands for all the others
        return [*paths, f"{SCENARIOS}/**"] if paths and self.kind == "browser" else paths

    @property
    def door_only(self) -> bool:
        return self.only == "door"

    @property
    def is_waivable(self) -> bool:
        """Whether a person may overrule it on a pull request."""
        return self.kind in ("agent", "browser")

    @property
    def is_repeatable(self) -> bool:
        """Whether it can be run on other commits, to find the one that broke it."""
        return self.kind in ("command", "tests", "verify", "browser")

    def quoted(self, *keys: str) -> dict[str, str]:
        """Those of the keys that the config gives, with their values as text for a person."""
        return {key: str(self.written[key]) for key in keys if key in self.written}


@dataclass(frozen=True)
class Budgets:
    repairs: int = 3
    workers: int = 4
    evaluations: int = 3
    contract_rounds: int = 3
    backoff: float = 5
    # The defaults of these four grow with the mission: see agents/budgets.py.
    dollars: float | None = None
    tokens: int | None = None
    hours: float | None = None
    agents: int | None = None

    @property
    def amounts(self) -> dict[str, float]:
        return {name: amount for name, amount in vars(self).items() if amount is not None}


@dataclass(frozen=True)
class Relaxation:
    paths: Sequence[str]
    severity: str


@dataclass(frozen=True)
class Approvals:
    plan: Approver = "human"
    merge: Approver = "human"
    iterate: Mapping[str, Approver] = field(default_factory=dict)  # by pause
    relax: Sequence[Relaxation] = ()

    @classmethod
    def of(cls, written: Json) -> Approvals:
        values: Json = {**written, "relax": [Relaxation(**rule) for rule in written.get("relax", [])]}
        return cls(**values)


@dataclass(frozen=True)
class Ci:
    grace: float = 90
    mirror: str = ""
    waivers: Literal["others", "anyone"] = "others"


@dataclass(frozen=True)
class Audits:
    every: int = 25
    sample: int = 3


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    input: float
    cache_read: float
    output: float
    long_prompt: float = 1  # what multiplies all of them once a prompt passes 100,000 tokens


@dataclass(frozen=True)
class Config:
    ref: str  # where the protected branch is read from
    written: Json  # for this package alone, which digests it
    gates: Mapping[str, Gate]
    roles: Mapping[str, Role]  # those that it mentions; `role` gives any
    budgets: Budgets
    approvals: Approvals
    ci: Ci
    audit: Audits
    prices: Mapping[str, Price]  # by model
    refused_commands: list[dict[str, str]]  # the key `guard.refuse`
    setup: str = ""
    teardown: str = ""
    copy: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    databases: Sequence[str] = ()
    allow: Sequence[str] = ()
    protect: Sequence[str] = ()
    notify: str = ""
    merge: Literal["commit", "squash"] = "commit"
    deliver: Literal["local", "pr"] = "local"
    driver: Literal["harness", "lead", ""] = ""

    @classmethod
    def of(cls, ref: str, written: Json) -> Config:
        """`written` has been through `validating.validated`."""
        plain = {key: value for key, value in written.items() if key not in ("version", "branch", "guard")}
        sections: Json = {
            "gates": {name: Gate.of(name, gate) for name, gate in written["gates"].items()},
            "roles": {name: Role.of(name, role) for name, role in written.get("roles", {}).items()},
            "budgets": Budgets(**written.get("budgets", {})),
            "approvals": Approvals.of(written.get("approvals", {})),
            "ci": Ci(**written.get("ci", {})),
            "audit": Audits(**written.get("audit", {})),
            "prices": {model: Price(**price) for model, price in written.get("prices", {}).items()},
            "refused_commands": optin.refused_commands(written),
        }
        return cls(ref, written, **plain | sections)

    @property
    def branch(self) -> str:
        return optin.branch_of(self.ref)

    @property
    def pull_requests(self) -> bool:
        return self.deliver == "pr"

    @property
    def squashes(self) -> bool:
        return self.merge == "squash"

    @property
    def commands(self) -> dict[str, str]:
        """The shell line of each command and test gate."""
        return {name: line for name, gate in self.gates.items() if (line := gate.run or gate.tests)}

    @property
    def tests_gates(self) -> list[Gate]:
        return [gate for gate in self.gates.values() if gate.kind == "tests"]

    @property
    def browser_gates(self) -> list[Gate]:
        return [gate for gate in self.gates.values() if gate.kind == "browser"]

    @property
    def review_gates(self) -> list[Gate]:
        return [gate for gate in self.gates.values() if gate.kind == "agent"]

    def role(self, name: str) -> Role:
        return self.roles.get(name) or Role.of(name, {})

    def reviews_alone(self) -> Json:
        """What to write for a config that has these reviewers and no other gate."""
        gates = {
            gate.name: {key: gate.written[key] for key in ("agent", "paths") if key in gate.written}
            for gate in self.review_gates
        }
        kept = {key: self.written[key] for key in ("roles", "env") if key in self.written}
        return {"version": 1, "gates": gates} | kept

    def tip(self, repo: Repo) -> str:
        if commit := repo.resolve(self.ref):
            return commit
        raise BranchGone(
            f"{self.branch}, the protected branch, no longer exists here. If it was renamed, give it its name back.\n"
            "Then run: harness resume"
        )
