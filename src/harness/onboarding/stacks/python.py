"""Python: a project, or a uv workspace."""

from __future__ import annotations

import posixpath
import re
from shlex import quote

from harness.onboarding.proposal import Member, Project, dependencies, outermost
from harness.onboarding.stacks import generators
from harness.onboarding.stacks.python_environments import environment, requirement_name
from harness.onboarding.survey import Survey, dig, join, member_patterns, strings
from harness.system.record import Json

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "manage.py", "pytest.ini")
TEST_FILES = ("test_*.py", "*_test.py", "tests.py")


def detect(survey: Survey) -> list[Project]:
    folders = survey.projects(*MANIFESTS)
    if not folders and survey.under("", "/*.py", "/src/**/*.py", "/*/__init__.py", *TEST_FILES):
        # Loose scripts beside another stack's manifest are not a project, unless they have tests.
        other = survey.projects("package.json", "go.mod", "Cargo.toml")
        folders = [""] if survey.under("", "/tests/test_*.py", "/test_*.py") or not other else []
    folders = [folder for folder in folders if survey.under(folder, "*.py") or survey.has(folder, "pyproject.toml")]
    projects = outermost(folders, lambda folder: _project(survey, folder))
    return [project for project in projects if project.commands]


def _project(survey: Survey, folder: str) -> Project:
    pyproject = survey.table(folder, "pyproject.toml")
    commands = _checks(survey, folder, pyproject)
    if not folder or survey.under(folder, *TEST_FILES):
        commands["tests"] = _tests(survey, folder)
    modules = {command.split()[1] for command in commands.values() if command.startswith("-m ")} - {"unittest"}
    place = environment(survey, folder, pyproject, sorted(modules))
    project = Project("python", folder, setup=place.setup, litter=["__pycache__/"])
    project.commands = {purpose: f"{place.python} {command}" for purpose, command in commands.items()}
    project.allow = [*place.allow, *(f"{place.python} -m {module} *" for module in sorted(modules))]
    project.allow += generators.of_python(survey, folder, place.python)
    project.python_path = [join(folder, each) for each in place.path]
    if place.setup:
        project.litter += [".venv/", "*.egg-info/"]
    project.members = _members(survey, folder, pyproject)
    for member in project.members:
        if commands.get("tests", "").startswith("-m pytest") and survey.under(member.folder, *TEST_FILES):
            path = posixpath.relpath(member.folder, folder or ".")
            member.tests = f"{project.commands['tests']} {quote(path)}"
    if project.members and survey.under(folder, "/tests/", "/src/"):
        # The workspace's own code and tests may import any member.
        project.needs = {member.folder for member in project.members}
    return project


def _tests(survey: Survey, folder: str) -> str:
    settings = survey.text(folder, *MANIFESTS, "tox.ini", *survey.under(folder, "/*requirements*", "/requirements/"))
    files = survey.under(folder, *TEST_FILES)
    if "pytest" in settings or survey.under(folder, "conftest.py") or survey.mentions(folder, "pytest", *TEST_FILES):
        return "-m pytest -q"
    if survey.has(folder, "manage.py"):
        return "manage.py test --noinput"
    homes = {posixpath.dirname(name) for name in files}
    if len(homes) == 1 and all("TestCase" in survey.text(folder, name) and "_test.py" not in name for name in files):
        (home,) = homes
        is_found = not home or ("/" not in home and survey.has(folder, f"{home}/__init__.py"))
        return "-m unittest discover" + ("" if is_found else f" -s {quote(home)}")
    return "-m pytest -q"


def _checks(survey: Survey, folder: str, pyproject: Json) -> dict[str, str]:
    """The checks that the project has settings for, or that its CI and hooks run."""
    tools, ini = dig(pyproject, "tool"), survey.text(folder, "setup.cfg", "tox.ini")
    found = {}
    if "ruff" in tools or survey.has(folder, "ruff.toml", ".ruff.toml") or re.search(r"\bruff\b", survey.automation):
        # The project's settings may say `fix = true`, which would pass whatever it can mend.
        found["lint"] = "-m ruff check --no-fix ."
        if "format" in dig(tools, "ruff") or re.search(r"ruff[ -]format", survey.automation):
            found["format"] = "-m ruff format --check ."
    elif "[flake8]" in ini or survey.has(folder, ".flake8"):
        found["lint"] = f"-m flake8 {_sources(survey, folder)}"
    if "format" not in found and ("black" in tools or re.search(r"psf/black|\bblack --check", survey.automation)):
        found["format"] = "-m black --check ."
    if "mypy" in tools or "[mypy]" in ini or survey.has(folder, "mypy.ini", ".mypy.ini"):
        named = {"files", "packages", "modules"} & dig(tools, "mypy").keys() or re.search(
            r"(?m)^\[mypy\][^[]*^(files|packages|modules) *=", survey.text(folder, "mypy.ini", ".mypy.ini", "setup.cfg")
        )
        found["types"] = "-m mypy" if named else f"-m mypy {_sources(survey, folder)}"
    elif "pyright" in tools or survey.has(folder, "pyrightconfig.json"):
        found["types"] = "-m pyright"
    return found


def _sources(survey: Survey, folder: str) -> str:
    if survey.under(folder, "/src/**/*.py"):
        return "src"
    packages = {posixpath.dirname(name) for name in survey.under(folder, "/*/__init__.py")} - {"test", "tests"}
    return " ".join(map(quote, sorted(packages) or survey.under(folder, "/*.py"))) or "."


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
