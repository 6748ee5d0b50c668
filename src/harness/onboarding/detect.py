"""Work out a first config for a repository."""

from __future__ import annotations

import shutil
from dataclasses import dataclass

import yaml

from harness.config import optin
from harness.onboarding import proposal, stores
from harness.onboarding.stacks import go, node, python, rust
from harness.onboarding.survey import Survey
from harness.system import remote
from harness.system.git import Repo
from harness.system.record import Json

REVIEWERS = ("security", "correctness", "build")
COMMENTS = {
    "branch": "Agents move this branch only through the door.",
    "deliver": "Work reaches it as a pull request. With `local`, it is merged here and nothing is pushed.",
    "setup": "Prepares each workspace, which starts as a clean checkout.",
    "copy": "Ignored files that a workspace needs.",
    "databases": "Each workspace gets an empty database on the same server: NAME_$HARNESS_WORKSPACE.",
    "env": "Set for every command in a workspace.",
    "allow": "What unattended workers may run, besides git, the gates and ordinary file tools.",
    "gates": "What work must pass before it merges. See them with: harness graph",
}


@dataclass(frozen=True)
class Draft:
    data: Json
    ignore: dict[str, list[str]]  # the lines that each ignore file needs
    notes: list[str]

    @property
    def text(self) -> str:
        sections = []
        for key, value in self.data.items():
            comment = f"\n# {COMMENTS[key]}\n" if key in COMMENTS else ""
            sections.append(comment + yaml.safe_dump({key: value}, sort_keys=False, allow_unicode=True, width=1000))
        return "".join(sections)


def draft(repo: Repo) -> Draft:
    survey = Survey(repo)
    kept = stores.detect(survey)
    projects = [
        *python.detect(survey),
        *node.detect(survey, bool(kept.databases)),
        *go.detect(survey),
        *rust.detect(survey),
    ]
    notes = [*(note for project in projects for note in project.notes), *kept.notes]
    gates = proposal.gates(projects)
    suites = [gate for gate in gates.values() if "tests" in gate]
    if not suites and "\ntest:" in f"\n{survey.text('', 'Makefile')}":
        suites = [gates.setdefault("tests", {"tests": "make test"})]
    if not suites:
        notes.append("No tests were found, so nothing proves the work. Add a gate such as `tests: {tests: make test}`.")
    elif not survey.under("", "*test*", "*spec*", "*.rs"):
        notes.append("There are no tests yet. The tests gate cannot pass until a change brings the first one.")
    for suite in suites if kept.take_turns else ():
        suite["lock"] = "database"
    if survey.under("", "/.github/workflows/*.y*ml"):
        if shutil.which("actionlint"):
            gates["workflows"] = {"run": "actionlint", "paths": [".github/**"]}
        else:
            notes.append(
                "To check the workflows, install actionlint and add `workflows: {run: actionlint}` to `gates`."
            )
    gates |= {name: {"agent": f"reviewer-{name}"} for name in REVIEWERS}

    setup = ["git submodule update --init --recursive --quiet"] if survey.has("", ".gitmodules") else []
    for project in projects:
        if steps := " && ".join(project.setup):
            setup.append(f"({project.shell(steps)})" if project.folder else steps)
    python_path = ":".join(f"$PWD/{folder}" for project in projects for folder in project.python_path)
    data = {
        "version": 1,
        "branch": _protected_branch(repo),
        "deliver": "pr" if remote.is_github(repo) else "",
        "merge": "squash",
        "setup": " && ".join(setup),
        "copy": kept.copy,
        "databases": kept.databases,
        "env": kept.env | ({"PYTHONPATH": python_path} if python_path else {}),
        "allow": list(dict.fromkeys(command for project in projects for command in project.allow)),
        "gates": gates,
    }
    ignore = {".gitignore": list(dict.fromkeys(pattern for project in projects for pattern in project.litter))}
    if '"prettier"' in survey.text("", "package.json"):
        # Otherwise committing harness's own files could turn the format gate red.
        ignore[".prettierignore"] = [".harness/", ".claude/"]
    return Draft({key: value for key, value in data.items() if value}, ignore, list(dict.fromkeys(notes)))


def _protected_branch(repo: Repo) -> str:
    default = repo.attempt("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").stdout.strip()
    for name in (optin.branch_of(default), *optin.USUAL):
        if name and repo.resolve(f"refs/heads/{name}"):
            return name
    return repo.branch() or optin.USUAL[0]
