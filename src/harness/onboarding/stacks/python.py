"""Python: a project, or a uv workspace."""

from __future__ import annotations

import posixpath
import re
from functools import reduce
from operator import or_
from shlex import quote

from harness.onboarding import recipes
from harness.onboarding.proposal import Member, Project, dependencies, outermost
from harness.onboarding.stacks import generators, python_checks, python_tests
from harness.onboarding.stacks.python_environments import Wanted, environment
from harness.onboarding.stacks.python_needs import Needs, requirement_name
from harness.onboarding.stacks.python_tests import PYTEST, SETTINGS_MODULE, TEST_FILES, Tests
from harness.onboarding.survey import Survey, dig, is_within, join, member_patterns, strings
from harness.system.record import Json

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "manage.py", "pytest.ini")


def detect(survey: Survey) -> list[Project]:
    folders = survey.projects(*MANIFESTS)
    if not folders and survey.under("", "/*.py", "/src/**/*.py", "/*/__init__.py", *TEST_FILES):
        # Loose scripts beside another stack's manifest are not a project, unless they have tests.
        other = survey.projects("package.json", "go.mod", "Cargo.toml")
        folders = [""] if survey.under("", "/tests/test_*.py", "/test_*.py") or not other else []
    folders = [folder for folder in folders if survey.under(folder, "*.py") or survey.has(folder, "pyproject.toml")]
    projects = outermost(folders, lambda folder: _project(survey, folder))
    # A folder of scripts with requirements of its own is checked with the project around it.
    return [
        project
        for project in projects
        if "tests" in project.commands
        or (
            project.commands
            and not any(each is not project and is_within(project.folder, each.folder) for each in projects)
        )
    ]


def _project(survey: Survey, folder: str) -> Project:
    pyproject, own = survey.table(folder, "pyproject.toml"), recipes.of(survey, folder)
    checks = python_checks.detect(survey, folder, own)
    tests = python_tests.detect(survey, folder, own) if not folder or survey.under(folder, *TEST_FILES) else Tests([])
    choices = {purpose: check.commands for purpose, check in checks.items()}
    choices |= {"migrations": _missing_migrations(survey, folder, tests), "tests": tests.commands}
    choices = {purpose: commands for purpose, commands in choices.items() if commands}
    run = {command.split()[1] for commands in choices.values() for command in commands if command.startswith("-m ")}
    modules = sorted(run - {"unittest"})
    versions = {check.module: check.version for check in checks.values() if check.version}
    for_checks = reduce(or_, (check.needs for check in checks.values()), Needs())
    place = environment(survey, folder, Wanted(modules, versions, tests.needs, for_checks, tests.helpers))

    project = Project("python", folder, litter=["__pycache__/", *_sqlite_files(survey, folder)])
    project.setup, *project.other_setups = place.setups or [[]]
    project.fuller_setup = place.fuller_setup
    project.newer_runner = place.newer_runner
    project.test_helpers = place.test_helpers
    project.last_resorts = [f"{place.python} {command}" for command in tests.last_resorts]
    project.awaits_tests = bool(tests.commands) and not tests.were_found
    project.env = {} if folder else tests.env
    for purpose, commands in choices.items():
        start = f"{_variables(survey, folder, tests, bool(place.setups)) if purpose == 'tests' else ''}{place.python}"
        project.commands[purpose], *project.other_commands[purpose] = (f"{start} {command}" for command in commands)
    # Not Django's whole command line, which can change a database.
    tools = [f"{module} test" if module == "django" else module for module in modules]
    project.allow = [*place.allow, *(f"{place.python} -m {tool} *" for tool in tools)]
    project.allow += generators.of_python(survey, folder, place.python)
    project.python_path = [join(folder, each) for each in place.path]
    if place.setups:
        project.litter += [".venv/", "*.egg-info/"]
    project.members = _members(survey, folder, pyproject)
    for member in project.members:
        if PYTEST in tests.commands and survey.under(member.folder, *TEST_FILES):
            path = posixpath.relpath(member.folder, folder or ".")
            member.tests = f"{place.python} {PYTEST} {quote(path)}"
    if project.members and survey.under(folder, "/tests/", "/src/"):
        # The workspace's own code and tests may import any member.
        project.needs = {member.folder for member in project.members}
    return project


def _variables(survey: Survey, folder: str, tests: Tests, has_environment: bool) -> str:
    """What goes before the test command: tests may start the project's own programs, as in an active environment."""
    words = [f"{name}={value} " for name, value in tests.env.items() if folder]
    declares_programs = re.search(r"\.scripts\]|console_scripts", survey.text(folder, *MANIFESTS))
    if (
        has_environment
        and declares_programs
        and survey.mentions(folder, r"\b(subprocess|sh|pexpect)\b", "test*/**/*.py")
    ):
        words.append('PATH="$PWD/.venv/bin:$PATH" ')
    return "".join(words)


def _missing_migrations(survey: Survey, folder: str, tests: Tests) -> list[str]:
    """Django's check that each change to a model has its migration."""
    if not survey.mentions(folder, "django", "**/migrations/0001*.py"):
        return []
    check = "makemigrations --check --dry-run"
    if survey.has(folder, "manage.py"):
        return [f"manage.py {check}"]
    named = re.search(r"--(?:settings|ds) ([\w.]+)", " ".join(tests.commands))
    module = named[1] if named else tests.env.get(SETTINGS_MODULE) or python_tests.django_settings(survey, folder)
    return [f"-m django {check} --settings {module}"] if module else []


def _sqlite_files(survey: Survey, folder: str) -> list[str]:
    """Django makes its database as soon as any command looks at it."""
    settings = survey.text(folder, *survey.under(folder, "*settings*.py", "**/settings/*.py"))
    names = re.findall(r"""["'/]([\w-]+\.(?:sqlite3?|db))["']""", settings) if "backends.sqlite3" in settings else []
    return [name for name in dict.fromkeys(names) if name != "django.db" and not survey.under("", name)]


def _members(survey: Survey, folder: str, pyproject: Json) -> list[Member]:
    workspace = dig(pyproject, "tool", "uv", "workspace")
    listed = survey.members(folder, "pyproject.toml", member_patterns(workspace))
    tables = {each: survey.table(each, "pyproject.toml") for each in (folder, *listed)}
    names = {requirement_name(str(dig(table, "project").get("name"))): each for each, table in tables.items()}
    direct = {each: {names[name] for name in _required(table) if name in names} for each, table in tables.items()}
    return [Member(each, "", dependencies(each, direct)) for each in listed]


def _required(pyproject: Json) -> set[str]:
    lists = [
        dig(pyproject, "project").get("dependencies"),
        *dig(pyproject, "project", "optional-dependencies").values(),
        *dig(pyproject, "dependency-groups").values(),
    ]
    return {requirement_name(requirement) for each in lists for requirement in strings(each)}
