"""Scenario files: what they may say, and which ones a commit holds."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from typing import Any

from harness.config.settings import SCENARIOS, Config, Gate
from harness.model.severity import Severity
from harness.system.documents.diagnosis import suggestion
from harness.system.documents.parsing import Document, parse_markdown
from harness.system.errors import BadInput
from harness.system.git import Repo
from harness.system.record import Json
from harness.workspaces.provision import SetupFailed

SUFFIX = ".scenario.md"
ASSERTIONS = ("see", "not_see", "see_url", "response")
LOCATORS = ("role", "name", "label", "text", "placeholder", "testid")
# The key that one bare word stands for, as in `see: Saved`.
_BARE = {"open": "path", "go": "to", "press": "key", "block": "url", "see_url": "url", "check": "label"}
_BARE |= {"uncheck": "label"}
# What a step that works on a field puts into it.
_INPUTS = {"fill": ("text", "secret"), "select": ("option",), "upload": ("file",)}
_FINDING = ("click", "hover", "check", "uncheck", "see", "not_see", *_INPUTS)
_ONLY = {"value": ("see", "not_see"), "state": ("see", "not_see"), "count": ("see",), "confirm": ("click",)}
_ONLY |= {"answer": ("click",), "secret": ("fill",), "option": ("select",), "file": ("upload",)}


@dataclass(frozen=True)
class Step:
    verb: str
    args: Json
    line: int = field(compare=False)

    @property
    def target(self) -> Json:
        """How to find the element, without what is typed into it."""
        return {key: value for key, value in self.args.items() if key not in _INPUTS.get(self.verb, ())}

    @property
    def expects_failure(self) -> bool:
        return self.verb == "block" or bool(self.args.get("status", 0) >= 400)

    def __str__(self) -> str:
        if len(self.target) == 1 and (bare := _BARE.get(self.verb, "text")) in self.target:
            return f"{self.verb}: {self.target[bare]}"
        return f"{self.verb}: {{{', '.join(f'{key}: {value}' for key, value in self.target.items())}}}"


@dataclass(frozen=True)
class Scenario:
    id: str
    path: str = field(compare=False)
    covers: tuple[str, ...]
    devices: tuple[str, ...]
    gate: str  # empty for every browser gate
    session: str
    mask: tuple[str, ...]
    steps: tuple[Step, ...]

    @property
    def visual(self) -> bool:
        return self.id.startswith("VIS-")

    @property
    def severity(self) -> Severity:
        return Severity.P0 if self.id.startswith("HP-") else Severity.P1

    def baseline(self, device: str) -> str:
        return f"{SCENARIOS}/baselines/{self.id}.{device}.png"


@dataclass
class Suite:
    scenarios: dict[str, Scenario] = field(default_factory=dict)
    invalid: dict[str, str] = field(default_factory=dict)  # what is wrong with each file that cannot be used
    files: list[str] = field(default_factory=list)  # with baselines and files to upload

    def of(self, gate: str) -> dict[str, Scenario]:
        return {name: each for name, each in self.scenarios.items() if each.gate in ("", gate)}


def load(repo: Repo, config: Config, commit: str) -> Suite:
    suite = Suite(files=repo.files(commit, SCENARIOS))
    gates = [gate.name for gate in config.browser_gates]
    for path in suite.files:
        try:
            if path.endswith(SUFFIX):
                scenario = parse(os.fsencode(repo.read(commit, path) or ""), path, gates)
                # Baselines are named after the id, and some file systems ignore case.
                if twin := next((s for s in suite.scenarios.values() if s.id.lower() == scenario.id.lower()), None):
                    raise BadInput(f"{path}: id: {twin.path} has this id too. Rename one of them.")
                suite.scenarios[scenario.id] = scenario
            elif re.search(r"/(HP|ERR|EDG|VIS)-[^/]*\.(md|ya?ml|txt)$", path):
                raise BadInput(f"{path} would never be replayed. End its name with {SUFFIX}.")
        except BadInput as error:
            suite.invalid[path] = str(error)
    return suite


def sign_in(gate: Gate, known: dict[str, Scenario]) -> Scenario | None:
    if (name := gate.sign_in) and name not in known:
        raise SetupFailed(
            f"gates.{gate.name}.sign_in: There is no scenario with the id '{name}' in {SCENARIOS}/. "
            + suggestion(name, list(known))
        )
    return known[name] if name else None


def parse(source: bytes, path: str, gates: list[str]) -> Scenario:
    document, _ = parse_markdown(source, path, "scenario")
    data = document.data
    steps = tuple(_step(document, number, *next(iter(step.items()))) for number, step in enumerate(data["steps"]))
    scenario = Scenario(
        id=data["id"],
        path=path,
        covers=tuple(data.get("covers", ())),
        devices=tuple(sorted(data.get("device", ["desktop"]))),
        gate=data.get("gate", ""),
        session=data.get("session", "shared"),
        mask=tuple(data.get("mask", ())),
        steps=steps,
    )
    if scenario.gate and scenario.gate not in gates:
        document.fail(("gate",), f"There is no browser gate '{scenario.gate}'. {suggestion(scenario.gate, gates)}")
    if next((step.verb for step in steps if step.verb != "block"), "") != "open":
        document.fail(("steps", 0), "A scenario starts on an empty page. Begin with '- open: /'.")
    if not scenario.visual and not any(step.verb in ASSERTIONS or "status" in step.args for step in steps):
        document.fail(("steps",), "This scenario asserts nothing. End it with what the user sees: '- see: Saved'.")
    return scenario


def _step(document: Document, number: int, verb: str, value: Any) -> Step:
    place = ("steps", number, verb)
    step = Step(verb, value if isinstance(value, dict) else {_BARE.get(verb, "text"): value}, document.lines[place])
    for key in step.args:
        if verb not in _ONLY.get(key, (verb,)):
            document.fail((*place, key), f"This belongs to {' and '.join(_ONLY[key])} steps only. Remove it.")
    if verb in _INPUTS and sum(key in step.args for key in _INPUTS[verb]) != 1:
        document.fail(place, f"Give this step exactly one of: {', '.join(_INPUTS[verb])}.")
    if verb in _FINDING and not any(key in step.target for key in LOCATORS):
        document.fail(place, "Say which element, with label, role and name, placeholder or testid.")
    if verb == "open" and not re.fullmatch(r"/(?![/\\]).*", step.args["path"]):
        document.fail(place, "Give a path that starts with one '/'. The gate supplies the host and the port.")
    return step
