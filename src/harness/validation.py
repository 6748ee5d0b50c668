"""Check the files that skills and people leave for harness. A file's path says what kind it is."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.config import loading, validating
from harness.config.optin import CONFIG_PATH
from harness.gates.browser import scenarios
from harness.knowledge import lessons
from harness.knowledge.citations import Tree
from harness.knowledge.specs import check_spec
from harness.knowledge.upkeep import check_agents_file, check_page
from harness.system import globs
from harness.system.documents.parsing import read_bytes
from harness.system.errors import BadInput
from harness.workflows.evaluation import contract, rubric
from harness.workflows.plans import plan

# Takes the working tree, the file's bytes and its path from the root. Returns a few words, or raises BadInput.
Check = Callable[[Tree, bytes, str], str]


def parsed_by(kind: str, parse: Callable[[bytes, str], object]) -> Check:
    """The check for a kind that needs nothing but its own parser."""

    def check(tree: Tree, source: bytes, file: str) -> str:
        parse(source, file)
        return kind

    return check


def _check_scenario(tree: Tree, source: bytes, file: str) -> str:
    scenarios.parse(source, file, [gate.name for gate in loading.in_working_tree(tree.repo).browser_gates])
    return "scenario"


def check_plan(tree: Tree, source: bytes, file: str) -> str:
    plan.read(source, file, tree.repo.root)
    return "plan"


# Patterns as in .gitignore. The first that matches decides.
KINDS: dict[str, Check] = {
    CONFIG_PATH: parsed_by("config", validating.validated),
    ".harness/kb/**/*.md": check_page,
    ".harness/rules/**/*.md": check_page,
    ".harness/specs/*/spec.md": check_spec,
    ".harness/scenarios/**/*.scenario.md": _check_scenario,
    "plan.yaml": check_plan,
    "CONTRACT.md": parsed_by("contract", contract.read),
    "rubric.yaml": parsed_by("rubric", rubric.read),
    "docs/solutions/*-m[0-9]*.md": parsed_by("solution", lessons.parse),
    "/AGENTS.md": check_agents_file,
}


@dataclass(frozen=True)
class Outcome:
    file: str
    ok: bool
    text: str


def check_of(file: str) -> Check | None:
    if Path(file).name.lower() == "readme.md":
        return None
    return next((check for pattern, check in KINDS.items() if globs.matching([pattern], [file])), None)


def own_files(tree: Tree) -> list[str]:
    """Everything under .harness/, and any other file of a known kind that has a fixed place."""
    inside = [path for path in (tree.repo.root / ".harness").rglob("*") if path.is_file()]
    fixed = globs.matching([pattern for pattern in KINDS if "/" in pattern], tree.files)
    return sorted({*(from_root(tree, path) for path in inside), *fixed})


def from_root(tree: Tree, path: Path) -> str:
    # The file itself may be a link, and its own name still gives its kind.
    return os.path.relpath(path.absolute().parent.resolve() / path.name, tree.repo.root)


def validate(tree: Tree, file: str) -> Outcome:
    try:
        source = read_bytes(tree.repo.root / file)
        if not (check := check_of(file)):
            raise BadInput(f"{file}: harness reads no file at this path. It reads: {', '.join(KINDS)}")
        return Outcome(file, True, check(tree, source, file))
    except BadInput as error:
        return Outcome(file, False, str(error))
