"""Work out a first config for a repository."""

from __future__ import annotations

import shutil
from dataclasses import dataclass, field

import yaml

from harness.config import optin
from harness.onboarding import proposal, stores
from harness.onboarding.proposal import TESTS, Member, Project
from harness.onboarding.recipes import pipelines, task_files
from harness.onboarding.stacks import c, go, jvm, node, php, python, ruby, rust
from harness.onboarding.stores import Stores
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


@dataclass
class Draft:
    repo: Repo
    projects: list[Project]
    kept: Stores
    branch: str
    pull_requests: bool
    has_tests: bool
    has_submodules: bool
    uses_prettier: bool
    notes: list[str]
    faults: list[str] = field(default_factory=list)  # why work cannot pass yet

    def gate_name(self, project: Project, purpose: str, member: Member | None) -> str:
        gates = proposal.gates(self.projects).items()
        return next(n for n, g in gates if g.project is project and g.purpose == purpose and g.member is member)

    @property
    def data(self) -> Json:
        gates = {}
        for name, gate in proposal.gates(self.projects).items():
            takes_turns = self.kept.take_turns and gate.purpose == TESTS
            gates[name] = gate.written | ({"lock": "database"} if takes_turns else {})
        data = {
            "version": 1,
            "branch": self.branch,
            "deliver": "pr" if self.pull_requests else "",
            "merge": "squash",
            "setup": self._setup(),
            "copy": self.kept.copy,
            "databases": self.kept.databases,
            "env": self._env(),
            "allow": list(dict.fromkeys(command for project in self.projects for command in project.allow)),
            "gates": gates | {name: {"agent": f"reviewer-{name}"} for name in REVIEWERS},
        }
        return {key: value for key, value in data.items() if value}

    @property
    def text(self) -> str:
        sections = []
        for key, value in self.data.items():
            comment = f"\n# {COMMENTS[key]}\n" if key in COMMENTS else ""
            sections.append(comment + yaml.safe_dump({key: value}, sort_keys=False, allow_unicode=True, width=1000))
        return "".join(sections)

    @property
    def litter(self) -> list[str]:
        """What git should ignore."""
        return list(dict.fromkeys([*(each for project in self.projects for each in project.litter), *self.kept.litter]))

    def _setup(self) -> str:
        setup = ["git submodule update --init --recursive --quiet"] if self.has_submodules else []
        for project in self.projects:
            if steps := " && ".join(project.setup):
                setup.append(f"({project.shell(steps)})" if project.folder else steps)
        return " && ".join(setup)

    def _env(self) -> dict[str, str]:
        env = {name: value for project in self.projects for name, value in project.env.items()}
        folders = [f"$PWD/{folder}" for project in self.projects for folder in project.python_path]
        return env | self.kept.env | ({"PYTHONPATH": ":".join(folders)} if folders else {})


def draft(repo: Repo) -> Draft:
    """What the project's files suggest. None of its commands is run."""
    survey = Survey(repo)
    kept = stores.detect(survey)
    projects = [
        *python.detect(survey),
        *node.detect(survey, bool(kept.databases)),
        *go.detect(survey),
        *rust.detect(survey),
        *ruby.detect(survey),
        *php.detect(survey),
        *jvm.detect(survey),
    ]
    builds = c.detect(survey, [each.folder for each in projects if TESTS in each.commands and not each.awaits_tests])
    for project in projects:
        is_loose = project.stack == "python" and not survey.has(project.folder, *python.MANIFESTS)
        project.is_incidental = is_loose and any(build.folder == project.folder for build in builds)
    projects += builds
    tested = [project for project in projects if not project.awaits_tests]
    if not _any_tests(tested) and (from_tasks := _from_tasks(survey, with_checks=not projects)):
        projects.append(from_tasks)
        tested.append(from_tasks)
    if _any_tests(tested):
        # Beside another stack's tests, a few scripts would get a gate that can never pass.
        for project in projects:
            if project.awaits_tests:
                del project.commands[TESTS]
        projects = [project for project in projects if project.commands or not project.awaits_tests]
    notes = [*(note for project in projects for note in project.notes), *kept.notes]
    has_tests = bool(survey.under("", "*[tT]est*", "*[sS]pec*", "*.rs", "/t/"))
    if not _any_tests(projects):
        notes.append("No tests were found, so nothing proves the work. Add a gate such as `tests: {tests: make test}`.")
    elif not has_tests:
        notes.append("There are no tests yet. The tests gate cannot pass until a change brings the first one.")
    if survey.under("", pipelines.WORKFLOWS):
        if shutil.which("actionlint"):
            projects.append(Project("actions", "", {"workflows": "actionlint"}, paths=[".github/**"]))
        else:
            notes.append(
                "To check the workflows, install actionlint and add `workflows: {run: actionlint}` to `gates`."
            )
    return Draft(
        repo,
        projects,
        kept,
        branch=_protected_branch(repo),
        pull_requests=remote.is_github(repo),
        has_tests=has_tests,
        has_submodules=survey.has("", ".gitmodules"),
        uses_prettier='"prettier"' in survey.text("", "package.json"),
        notes=list(dict.fromkeys(notes)),
    )


def _from_tasks(survey: Survey, with_checks: bool) -> Project | None:
    """For a stack that harness does not know: its task runner's usual names."""
    tasks = {task.recipe.name: task for task in reversed([*task_files.tasks(survey, "")])}
    if not (tests := task_files.for_tests(survey, "")):
        return None
    lint = tasks.get("lint") if with_checks else None
    checks = (
        {"lint": lint.command} if lint and not any({"--fix", "--write"} & {*call} for call in lint.recipe.calls) else {}
    )
    return Project("tasks", "", {**checks, TESTS: tests[0]}, last_resorts=tests[1:])


def _any_tests(projects: list[Project]) -> bool:
    return any(TESTS in project.commands for project in projects)


def _protected_branch(repo: Repo) -> str:
    default = repo.attempt("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").stdout.strip()
    for name in (optin.branch_of(default), *optin.USUAL):
        if name and repo.resolve(f"refs/heads/{name}"):
            return name
    return repo.branch() or optin.USUAL[0]
