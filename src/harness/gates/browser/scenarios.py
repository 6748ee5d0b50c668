"""Scenario files: what they may say, and which ones a commit holds."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from harness.config.settings import SCENARIOS, Config, Gate
from harness.model.severity import Severity
from harness.system.documents.diagnosis import Place, suggestion
from harness.system.documents.parsing import Document, parse_markdown, schema_problems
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
_ELEMENTS = ("within", "from", "to")  # the keys of a step whose value is an element
MAX_PROBLEMS = 30  # of one file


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
        return f"{self.verb}: {_written(self.target)}"


def _written(value: Any) -> str:
    if not isinstance(value, dict):
        return str(value)
    return "{" + ", ".join(f"{key}: {_written(each)}" for key, each in value.items()) + "}"


@dataclass(frozen=True)
class Scenario:
    id: str
    path: str = field(compare=False)
    covers: tuple[str, ...]
    devices: tuple[str, ...]
    gate: str  # empty for every browser gate
    session: str
    mask: tuple[str, ...]
    storage: dict[str, dict[str, str]]  # what `local` and `session` storage hold before the first step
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
    """Several gates ask about one commit, and share the answer, so it must not be changed."""
    return _load(repo, repo.resolve(commit) or commit, tuple(gate.name for gate in config.browser_gates))


@lru_cache(maxsize=16)
def _load(repo: Repo, commit: str, gates: tuple[str, ...]) -> Suite:
    suite = Suite(files=repo.files(commit, SCENARIOS))
    for path in suite.files:
        try:
            if path.endswith(SUFFIX):
                scenario = parse(os.fsencode(repo.read(commit, path) or ""), path, list(gates))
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
    """Raises BadInput with a line for each thing that is wrong."""
    document, _ = parse_markdown(source, path, "scenario", validate=False)
    problems = schema_problems(document, "scenario")
    data = document.data if isinstance(document.data, dict) else {}
    written = data.get("steps")
    written = written if isinstance(written, list) else []
    malformed = {place[:2] for place, _ in problems}
    steps = []
    for number, entry in enumerate(written):
        if ("steps", number) not in malformed:
            steps.append(step := _step(document, number, entry))
            problems += _step_problems(document, ("steps", number, step.verb), step)
    if ("gate",) not in malformed and (gate := data.get("gate")) and gate not in gates:
        problems.append((("gate",), f"There is no browser gate '{gate}'. {suggestion(str(gate), gates)}"))
    if steps and len(steps) == len(written):
        problems += _sequence_problems(steps, visual=str(data.get("id")).startswith("VIS-"))
    if problems:
        problems.sort(key=lambda problem: document.line_of(problem[0]))
        raise BadInput("\n".join(document.locate(*problem) for problem in problems[:MAX_PROBLEMS]))
    return Scenario(
        id=data["id"],
        path=path,
        covers=tuple(data.get("covers", ())),
        devices=tuple(sorted(data.get("device", ["desktop"]))),
        gate=data.get("gate", ""),
        session=data.get("session", "shared"),
        mask=tuple(data.get("mask", ())),
        storage={kind: _as_stored(items) for kind, items in data.get("storage", {}).items()},
        steps=tuple(steps),
    )


def _as_stored(items: Json) -> dict[str, str]:
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in items.items()}


def _step(document: Document, number: int, written: Json) -> Step:
    ((verb, value),) = written.items()
    place = ("steps", number, verb)
    args = _spelt_out(value) if isinstance(value, dict) else {_BARE.get(verb, "text"): value}
    if (*place, "value") in document.lines:
        args.setdefault("value", "")  # left empty, it reads as an empty field
    return Step(verb, args, document.lines[place])


def _spelt_out(args: Json) -> Json:
    """With each element in it as a mapping."""
    elements = {key: value if isinstance(value, dict) else {"text": value} for key, value in args.items()}
    return args | {key: _spelt_out(element) for key, element in elements.items() if key in _ELEMENTS}


def _step_problems(document: Document, place: Place, step: Step) -> Iterator[tuple[Place, str]]:
    verb = step.verb
    for key in step.args:
        if verb not in _ONLY.get(key, (verb,)):
            yield (*place, key), f"This belongs to {' and '.join(_ONLY[key])} steps only. Remove it."
    if verb in _INPUTS and sum(key in step.args for key in _INPUTS[verb]) != 1:
        yield place, f"Give this step exactly one of: {', '.join(_INPUTS[verb])}."
    if verb in _FINDING:
        yield from _element_problems(document, place, step.target)
    if verb == "drag":
        for end, element in step.args.items():
            yield from _element_problems(document, (*place, end), element)
    if verb == "open" and not re.fullmatch(r"/(?![/\\]).*", step.args["path"]):
        yield place, "Give a path that starts with one '/'. The gate supplies the host and the port."


def _element_problems(document: Document, place: Place, element: Json) -> Iterator[tuple[Place, str]]:
    if not any(key in element for key in LOCATORS):
        yield place, "Say which element, with label, role and name, placeholder or testid."
    if (*place, "within") in document.lines:
        yield from _element_problems(document, (*place, "within"), element.get("within", {}))


def _sequence_problems(steps: list[Step], *, visual: bool) -> Iterator[tuple[Place, str]]:
    if next((step.verb for step in steps if step.verb != "block"), "") != "open":
        yield ("steps", 0), "A scenario starts on an empty page. Begin with '- open: /'."
    if not visual and not any(step.verb in ASSERTIONS or "status" in step.args for step in steps):
        yield ("steps",), "This scenario asserts nothing. End it with what the user sees: '- see: Saved'."
