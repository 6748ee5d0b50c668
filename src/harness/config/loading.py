"""The validated config, with its defaults."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from harness.config import optin
from harness.config.validating import validated
from harness.system.documents.parsing import read_bytes
from harness.system.errors import BadInput
from harness.system.git import Repo
from harness.system.record import Json

BUDGETS = {"repairs": 3, "workers": 4, "evaluations": 3, "contract_rounds": 3, "backoff": 5}
SCENARIOS = ".harness/scenarios"
GATE_SECONDS = 1800
AGENT_SECONDS = 3600
PLUGIN_AGENTS = frozenset(
    ("lead", "pilot", "worker", "evaluator", "reviewer", "reviewer-security", "reviewer-correctness", "reviewer-build")
) | {"researcher", "verifier"}


class BranchGone(BadInput):
    """The protected branch was renamed or deleted while a command ran."""


class Gate(NamedTuple):
    name: str
    kind: str  # command, tests, agent or browser
    needs: tuple[str, ...]
    options: Json  # as written in the config

    @property
    def paths(self) -> list[str]:
        """When the gate applies, and which changes void its verdict. Empty means everywhere."""
        paths = list(self.options.get("paths", []))
        if paths and all(path.startswith("!") for path in paths):
            paths.insert(0, "**")  # a list that only leaves files out stands for all the others
        return [*paths, f"{SCENARIOS}/**"] if paths and self.kind == "browser" else paths

    @property
    def timeout(self) -> float:
        return float(self.options.get("timeout", GATE_SECONDS))

    @property
    def door_only(self) -> bool:
        return self.options.get("only") == "door"


class Role(NamedTuple):
    name: str
    agent: str  # the name that Claude Code knows it by
    model: str | None
    command: str | None  # a program that stands in for the agent
    timeout: float
    options: Json  # as written in the config
    limited: bool = False  # by its mission, in ways that only a Claude Code process of its own can be

    @property
    def runs_apart(self) -> bool:
        """Whether harness starts it, even when a session leads."""
        return bool(self.command) or self.limited


class Config:
    def __init__(self, ref: str, data: Json) -> None:
        self.ref = ref  # where the protected branch is read from
        self.data = data

    @property
    def branch(self) -> str:
        return optin.branch_of(self.ref)

    @property
    def pull_requests(self) -> bool:
        return self.data.get("deliver") == "pr"

    @cached_property
    def gates(self) -> dict[str, Gate]:
        return {name: Gate(name, gate["kind"], tuple(gate["needs"]), gate) for name, gate in self.data["gates"].items()}

    @property
    def commands(self) -> dict[str, str]:
        """The shell line of each command and test gate."""
        lines = {name: gate.options.get("run") or gate.options.get("tests") for name, gate in self.gates.items()}
        return {name: line for name, line in lines.items() if line}

    @property
    def browser_gates(self) -> list[Gate]:
        return [gate for gate in self.gates.values() if gate.kind == "browser"]

    @cached_property
    def budgets(self) -> Json:
        return {**BUDGETS, **self.data.get("budgets", {})}

    def role(self, name: str) -> Role:
        options = self.data.get("roles", {}).get(name, {})
        agent = options.get("agent", name)
        return Role(
            name=name,
            agent=f"harness:{agent}" if agent in PLUGIN_AGENTS else agent,
            model=options.get("model"),
            command=options.get("command"),
            timeout=options.get("timeout", AGENT_SECONDS),
            options=options,
        )

    def tip(self, repo: Repo) -> str:
        if commit := repo.resolve(self.ref):
            return commit
        raise BranchGone(
            f"{self.branch}, the protected branch, no longer exists here. If it was renamed, give it its name back.\n"
            "Then run: harness resume"
        )


def load(repo: Repo) -> Config:
    """The config on the protected branch. Work under judgement never supplies it."""
    if found := optin.committed_config(repo):
        return _as_fetched(repo, Config(*found))
    if (repo.root / optin.CONFIG_PATH).exists():
        raise BadInput(
            f"{optin.CONFIG_PATH} is not committed on the branch that it protects, so it does not count yet.\n"
            "Commit it there yourself: git add .harness .claude && git commit -m 'Set up harness'"
        )
    raise BadInput(f"This repository has no {optin.CONFIG_PATH}.\nWrite one with: harness init --yes")


def _as_fetched(repo: Repo, local: Config) -> Config:
    """With pull requests the protected branch is the remote's, as it was last fetched."""
    ref = f"refs/remotes/origin/{local.branch}"
    if not local.pull_requests or not (blob := repo.resolve(f"{ref}:{optin.CONFIG_PATH}")):
        return local
    fetched = Config(ref, optin.read_config(repo, blob, f"origin/{local.branch}:{optin.CONFIG_PATH}"))
    return fetched if fetched.pull_requests else local


def at_commit(repo: Repo, current: Config, commit: str) -> Config:
    """The config that a commit brings, for work whose change to it a person has approved."""
    blob = repo.resolve(f"{commit}:{optin.CONFIG_PATH}")
    return Config(current.ref, optin.read_config(repo, blob, optin.CONFIG_PATH)) if blob else current


def trial(repo: Repo, path: Path) -> Config:
    """A config from a file, to try out. Its results never count at the door."""
    data = validated(read_bytes(path), str(path))
    names = [data["branch"]] if "branch" in data else [*optin.USUAL, repo.branch()]
    for name in names:
        if repo.resolve(f"refs/heads/{name}"):
            return Config(f"refs/heads/{name}", data)
    raise BadInput(f"{path}: branch: There is no commit on '{names[0]}'. Commit once, or name another branch.")
