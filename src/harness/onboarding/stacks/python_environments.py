"""How a Python project's dependencies get into a workspace, and how its tools are then called."""

from __future__ import annotations

import re
import shlex
import shutil
from dataclasses import dataclass, field

from harness.onboarding.stacks import python_interpreters
from harness.onboarding.stacks.python_interpreters import Interpreter
from harness.onboarding.stacks.python_needs import ALL, Needs, is_installable, requirement_name
from harness.onboarding.survey import Survey, dig, strings

# Extras, groups and requirements files with these words hold what the checks need.
_FOR_CHECKS = re.compile(r"(^|[-_/.])(dev|develop|development|tests?|testing|lint(ing)?|typing|types|mypy)($|[-_/.])")
_NOT_FOR_TESTS = re.compile(r"doc|bench|release|packaging|publish|prod|min|old|constraint")
_PYTHON = ".venv/bin/python"
_LOCKED = {
    # With another virtual environment active these would install into it, and point the user's at a workspace.
    "poetry": ("poetry.lock", 'env VIRTUAL_ENV="$PWD/.venv" poetry install --all-extras', "poetry add *"),
    "pdm": ("pdm.lock", "env PDM_IGNORE_ACTIVE_VENV=1 pdm sync -G :all", "pdm add *"),
    "pipenv": ("Pipfile.lock", 'env VIRTUAL_ENV="$PWD/.venv" pipenv sync --dev', "pipenv install *"),
}
_DEPENDENCIES_ONLY = {"poetry": "--no-root", "pdm": "--no-self"}


@dataclass
class Wanted:
    """What the gates need, besides the project."""

    tools: list[str]  # the modules that they run, such as pytest
    versions: dict[str, str]  # of tools, as pre-commit pins them
    for_tests: Needs
    for_checks: Needs
    helpers: list[str]  # packages that the tests seem to use, whether or not the project declares them


@dataclass
class Environment:
    python: str  # the command that starts its interpreter
    setups: list[list[str]] = field(default_factory=list)  # the likeliest first
    fuller_setup: list[str] = field(default_factory=list)
    newer_runner: list[str] = field(default_factory=list)
    test_helpers: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)
    path: list[str] = field(default_factory=list)  # folders for PYTHONPATH


def environment(survey: Survey, folder: str, wanted: Wanted) -> Environment:
    return _Installer(survey, folder, wanted).environment()


class _Installer:
    def __init__(self, survey: Survey, folder: str, wanted: Wanted) -> None:
        self.survey, self.folder, self.wanted = survey, folder, wanted
        self.pyproject = survey.table(folder, "pyproject.toml")
        self.declared = survey.text(folder, "pyproject.toml", "setup.py", "setup.cfg")
        self.interpreters = python_interpreters.choices(survey, folder, self.pyproject)
        self.pip = "uv pip install -q --python .venv" if shutil.which("uv") else f"{_PYTHON} -m pip install -q"
        self.lock = survey.text(folder, "uv.lock", "poetry.lock", "pdm.lock")
        self.extras, self.groups = self._extras(), self._groups()
        self.files = survey.under(folder, "/*requirements*.txt", "/requirements/*.txt", "/test*/requirements*.txt")
        self.base = Needs(files=[name for name in self.files if name in ("requirements.txt", "requirements/base.txt")])
        by_name = Needs([], *([*filter(_FOR_CHECKS.search, names)] for names in (self.files, self.extras, self.groups)))
        # A recipe's own list of files is exact, where the names may stand for versions that exclude each other.
        by_name.files = [] if wanted.for_tests.files else by_name.files
        if wanted.for_tests.extras or wanted.for_tests.groups:
            # Beside those that the tests name, `dev` adds documentation builders and the like.
            by_name.extras = [name for name in by_name.extras if not name.startswith("dev")]
            by_name.groups = [name for name in by_name.groups if not name.startswith("dev")]
        self.needs = self._known(self.base | wanted.for_tests | by_name | wanted.for_checks)

    def environment(self) -> Environment:
        place = self._by_uv() or self._by_another_manager()
        if not place and not self._must_install():
            # Nothing is installed, so a src/ layout is not on the path.
            apart = self.survey.under(self.folder, "/src/**/*.py") and not self.survey.has(
                self.folder, "src/__init__.py"
            )
            return Environment("python3", path=["src"] if apart else [])
        place = place or Environment(_PYTHON, allow=[f"{self.pip.partition(' -q')[0]} *"])
        for interpreter in self.interpreters:
            for needs in (self.needs, self._known(self.base | self.wanted.for_tests)):
                place.setups.append([*self._by_pip(interpreter, needs), *self._pins(needs)])
        place.setups.append(self._by_pip(self.interpreters[-1], self.base))
        if self._can_run_uninstalled():  # a setup.py may no longer run
            place.setups.append(self._by_pip(self.interpreters[-1], self.needs, with_project=False))
        place.setups = [list(steps) for steps in dict.fromkeys(map(tuple, place.setups))]
        rest = [
            [name for name in each if not _NOT_FOR_TESTS.search(name)]
            for each in (self.files, self.extras, self.groups)
        ]
        everything = self.needs | Needs([], *rest)
        if everything != self.needs:
            place.fuller_setup = [*self._by_pip(self.interpreters[0], everything), *self._pins(everything)]
        place.newer_runner = self._newer_pytest()
        place.test_helpers = self._install(self._undeclared_helpers())
        return place

    def _can_run_uninstalled(self) -> bool:
        """Under src/ the code is off the path, and tests might import a published copy."""
        return not self.survey.under(self.folder, "/src/**/*.py")

    def _undeclared_helpers(self) -> list[str]:
        """Those that the leanest set-up lacks, since that may be the only one that works."""
        names = set(map(requirement_name, self._requirements(self.base)))
        return [each for each in self.wanted.helpers if requirement_name(each) not in names]

    def _newer_pytest(self) -> list[str]:
        """The version that a project fixed years ago may not start on today's Python."""
        family = [each for each in self._requirements(self.needs) if re.match(r"pytest\b", requirement_name(each))]
        if not any(self.lock or re.search(r"[=~]=|<", each.partition(";")[0]) for each in family):
            return []
        return self._install(["-U", *dict.fromkeys(["pytest", *map(requirement_name, family)])])

    def _by_uv(self) -> Environment | None:
        is_workspace = bool(dig(self.pyproject, "tool", "uv", "workspace"))
        is_locked = self.survey.has(self.folder, "uv.lock")
        if not is_workspace and not (is_locked and shutil.which("uv")):
            return None
        groups = [name for name in self.needs.groups if name in dig(self.pyproject, "dependency-groups")]
        options = [*_options("--extra", self.needs.extras), *_options("--group", groups)]
        options += ["--all-packages"] if is_workspace else []
        synced = Needs(extras=self.needs.extras, groups=self.needs.groups)
        more = self._beyond(self._requirements(synced))
        place = Environment(_PYTHON, allow=["uv add *", "uv sync *", "uv lock"])
        for interpreter in self.interpreters:
            for mode in [["--locked"], ["--frozen"]] if is_locked else [[]]:
                sync = interpreter.prefix + shlex.join(["uv", "sync", "-q", *mode, *options]) + interpreter.for_uv
                place.setups.append([sync, *self._install(more), *self._pins(synced)])
        return place

    def _by_another_manager(self) -> Environment | None:
        uses_poetry = bool(dig(self.pyproject, "tool", "poetry", "dependencies"))
        for program, (lock, install, add) in _LOCKED.items():
            if (self.survey.has(self.folder, lock) or (program == "poetry" and uses_poetry)) and shutil.which(program):
                everything = Needs(extras=list(self.extras), groups=list(self.groups))
                rest = [*self._install(self._beyond(self._requirements(everything))), *self._pins(everything)]
                installs = [install]
                # An application often cannot be built as a package, and only its manager knows the locked versions.
                if program in _DEPENDENCIES_ONLY and self._can_run_uninstalled():
                    installs.append(f"{install} {_DEPENDENCIES_ONLY[program]}")
                setups = [
                    [interpreter.new_environment(with_pip=True), each, *rest]
                    for interpreter in self.interpreters
                    for each in installs
                ]
                return Environment(_PYTHON, setups, allow=[add])
        return None

    def _by_pip(self, interpreter: Interpreter, needs: Needs, with_project: bool = True) -> list[str]:
        words = _options("-r", needs.files)
        if with_project and self._is_package():
            words += ["-e", f".[{','.join(needs.extras)}]" if needs.extras else "."]
        else:
            words += [*self._dependencies(), *(each for name in needs.extras for each in self.extras[name])]
        words += dict.fromkeys([*(each for name in needs.groups for each in self.groups[name]), *needs.packages])
        names = set(map(requirement_name, self._requirements(needs)))
        words += [self._as_declared(tool) for tool in self.wanted.tools if tool not in names]
        return [interpreter.new_environment(with_pip=False), *self._install(words)]

    def _beyond(self, installed: list[str]) -> list[str]:
        """What the gates need that a manager's own install leaves out, as arguments to pip."""
        names = set(map(requirement_name, installed))
        wanted = [*self.wanted.for_tests.packages, *self.wanted.for_checks.packages, *self.wanted.tools]
        lacking = {requirement_name(each): each for each in reversed(wanted) if requirement_name(each) not in names}
        return [self._as_declared(each) for name, each in sorted(lacking.items()) if name not in self.wanted.versions]

    def _pins(self, needs: Needs) -> list[str]:
        """The tools in pre-commit's versions, unless the project's requirements or its lock file fix another."""
        required = self._requirements(needs)
        fixed = {requirement_name(each) for each in required if "==" in each.partition(";")[0] or self.lock}
        return self._install([f"{tool}=={each}" for tool, each in self.wanted.versions.items() if tool not in fixed])

    def _install(self, words: list[str]) -> list[str]:
        return [f"{self.pip} {shlex.join(words)}"] if words else []

    def _as_declared(self, requirement: str) -> str:
        """A bare name, with the version that the lock file or any extra or group gives it."""
        declared = [each for listed in (*self.extras.values(), *self.groups.values()) for each in listed]
        if (locked := self._as_locked(requirement)) != requirement or requirement in self.wanted.versions:
            return locked
        return next((each for each in declared if requirement_name(each) == requirement and ";" not in each), locked)

    def _as_locked(self, requirement: str) -> str:
        locked = re.findall(rf'(?mi)^name = "{re.escape(requirement)}"\nversion = "(.*)"', self.lock)
        return f"{requirement}=={locked[0]}" if len(locked) == 1 else requirement

    def _must_install(self) -> bool:
        survey, folder, tools = self.survey, self.folder, self.wanted.tools
        can_import = f"import importlib.util as u; assert all(map(u.find_spec, {tools}))"
        return bool(
            self.wanted.versions
            or self.wanted.helpers
            or self.interpreters[0].version
            or any(requirement.strip() not in tools for requirement in self._requirements(self.needs))
            or re.search(r"install_requires|extras_require|entry.points|ext_modules|\.scripts|maturin", self.declared)
            or survey.mentions(folder, r"importlib[._]metadata|importlib import metadata|\b_version import", "*.py")
            # The tools may be on the path only because this is active now.
            or any((survey.repo.root / folder / name / "pyvenv.cfg").exists() for name in (".venv", "venv"))
            or not survey.passes(folder, f"python3 -c {shlex.quote(can_import)}")
        )

    def _known(self, needs: Needs) -> Needs:
        """Without the files, extras and groups that the project does not have."""
        files = [name for name in needs.files if self.survey.has(self.folder, name)]
        # PDM calls an extra a group.
        named = self.extras if ALL in needs.extras else dict.fromkeys([*needs.extras, *needs.groups])
        extras = [name for name in named if name in self.extras]
        return Needs(needs.packages, files, extras, [name for name in needs.groups if name in self.groups])

    def _requirements(self, needs: Needs) -> list[str]:
        lines = self.survey.text(self.folder, *needs.files).splitlines()
        return [
            *self._dependencies(),
            *(line for line in lines if line.strip() and not line.strip().startswith("#")),
            *(each for name in needs.extras for each in self.extras[name]),
            *(each for name in needs.groups for each in self.groups[name]),
            *needs.packages,
        ]

    def _dependencies(self) -> list[str]:
        poetry = [name for name in dig(self.pyproject, "tool", "poetry", "dependencies") if name != "python"]
        pipenv = dig(self.survey.table(self.folder, "Pipfile"), "packages")
        return [*strings(dig(self.pyproject, "project").get("dependencies")), *map(self._as_locked, [*poetry, *pipenv])]

    def _extras(self) -> dict[str, list[str]]:
        tables = dig(self.pyproject, "tool", "poetry", "extras") | dig(
            self.pyproject, "project", "optional-dependencies"
        )
        found = {name: strings(requirements) for name, requirements in tables.items()}
        if not found and "extras_require" in self.declared:
            pattern = r"(?m)^\s*(?:.*[{,(]\s*)?[\"']?(dev|tests?|testing)[\"']?\s*[:=]"
            found = {name: [] for name in sorted([*re.findall(pattern, self.declared), *self.wanted.for_tests.extras])}
        return found

    def _groups(self) -> dict[str, list[str]]:
        """Development dependencies, in each manager's way of listing them."""
        tools = dig(self.pyproject, "tool")
        found = {name: self._group(name, set()) for name in dig(self.pyproject, "dependency-groups")}
        listed = [(name, strings(each)) for name, each in dig(tools, "pdm", "dev-dependencies").items()]
        listed += [("dev", strings(dig(tools, name).get("dev-dependencies"))) for name in ("uv", "rye")]
        tables = [(name, dig(group, "dependencies")) for name, group in dig(tools, "poetry", "group").items()]
        tables += [("dev", dig(tools, "poetry", "dev-dependencies"))]
        tables += [("dev", dig(self.survey.table(self.folder, "Pipfile"), "dev-packages"))]
        for name, requirements in [*listed, *((name, [*map(self._as_locked, table)]) for name, table in tables)]:
            if requirements:
                found[name] = [*found.get(name, []), *filter(is_installable, requirements)]
        return found

    def _group(self, name: str, seen: set[str]) -> list[str]:
        entries = dig(self.pyproject, "dependency-groups").get(name)
        if name in seen or not isinstance(entries, list):
            return []
        included = [str(entry.get("include-group")) for entry in entries if isinstance(entry, dict)]
        return [*strings(entries), *(each for other in included for each in self._group(other, seen | {name}))]

    def _is_package(self) -> bool:
        if dig(self.pyproject, "tool", "poetry").get("package-mode") is False:
            return False
        return (
            "build-system" in self.pyproject
            or self.survey.has(self.folder, "setup.py")
            or bool("project" in self.pyproject and self.survey.under(self.folder, "/src/**/*.py"))
        )


def _options(flag: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]
