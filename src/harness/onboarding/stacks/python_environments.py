"""How a Python project's dependencies get into a workspace, and how its tools are then called."""

from __future__ import annotations

import re
import shlex
import shutil
from dataclasses import dataclass, field

from harness.onboarding.survey import Survey, dig, strings
from harness.system.record import Json

# Extras, groups and requirements files with these words hold what the checks need.
_FOR_CHECKS = re.compile(r"(^|[-_/.])(dev|develop|development|tests?|testing|lint|typing|types|mypy)($|[-_/.])")
_VENV = "python3 -m venv .venv"
_LOCKED = {
    # With another virtual environment active these would install into it, and point the user's at a workspace.
    "poetry.lock": ('env VIRTUAL_ENV="$PWD/.venv" poetry install --all-extras', "poetry add *"),
    "pdm.lock": ("env PDM_IGNORE_ACTIVE_VENV=1 pdm sync -G :all", "pdm add *"),
    "Pipfile.lock": ('env VIRTUAL_ENV="$PWD/.venv" pipenv sync --dev', "pipenv install *"),
}


@dataclass
class Environment:
    python: str  # the command that starts its interpreter
    setup: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)
    path: list[str] = field(default_factory=list)  # folders for PYTHONPATH


def environment(survey: Survey, folder: str, pyproject: Json, tools: list[str]) -> Environment:
    """`tools` are the modules that the gates run, such as pytest."""
    declared = survey.text(folder, "pyproject.toml", "setup.py", "setup.cfg")
    extras = [name for name in dig(pyproject, "project", "optional-dependencies") if _FOR_CHECKS.search(name)]
    groups = [name for name in dig(pyproject, "dependency-groups") if _FOR_CHECKS.search(name)]
    if survey.has(folder, "uv.lock") or dig(pyproject, "tool", "uv", "workspace"):
        return _uv(survey, folder, pyproject, tools, [*_options("--extra", extras), *_options("--group", groups)])
    for lock, (install, add) in _LOCKED.items():
        if survey.has(folder, lock) or (lock == "poetry.lock" and dig(pyproject, "tool", "poetry", "dependencies")):
            lacking = [tool for tool in tools if f'"{tool}"' not in survey.text(folder, lock)]
            more = [f".venv/bin/python -m pip install -q {' '.join(lacking)}"] if lacking else []
            return Environment(".venv/bin/python", [_VENV, install, *more], [add])

    files = survey.under(folder, "/*requirements*.txt", "/requirements/*.txt")
    files = [
        name for name in files if name in ("requirements.txt", "requirements/base.txt") or _FOR_CHECKS.search(name)
    ]
    listed = [line for line in survey.text(folder, *files).splitlines() if line.strip() and line.strip()[0] != "#"]
    grouped = [each for name in groups for each in _group(pyproject, name, set())]
    optional = [each for name in extras for each in strings(pyproject["project"]["optional-dependencies"][name])]
    required = [*strings(dig(pyproject, "project").get("dependencies")), *listed, *grouped, *optional]
    must_install = (
        any(requirement.strip() not in tools for requirement in required)
        or re.search(r"install_requires|extras_require|entry.points|ext_modules|project\.scripts|maturin", declared)
        or survey.mentions(folder, r"importlib[._]metadata|importlib import metadata|\b_version import", "*.py")
        # The tools may be on the path only because this is active now.
        or any((survey.repo.root / folder / name / "pyvenv.cfg").exists() for name in (".venv", "venv"))
        or not survey.passes(folder, f"python3 -c {shlex.quote(_can_import(tools))}")
    )
    if not must_install:
        # Nothing is installed, so a src/ layout is not on the path.
        apart = survey.under(folder, "/src/**/*.py") and not survey.has(folder, "src/__init__.py")
        return Environment("python3", path=["src"] if apart else [])

    wanted = _options("-r", files)
    if _is_package(survey, folder, pyproject):
        if not extras and "extras_require" in declared:
            extras = sorted(
                set(re.findall(r"(?m)^\s*(?:.*[{,(]\s*)?[\"']?(dev|tests?|testing)[\"']?\s*[:=]", declared))
            )
        wanted += ["-e", f".[{','.join(extras)}]" if extras else "."]
    else:
        wanted += [*strings(dig(pyproject, "project").get("dependencies")), *optional]
    wanted += [
        *dict.fromkeys(grouped),
        *(tool for tool in tools if not any(requirement_name(each) == tool for each in required)),
    ]
    uv = shutil.which("uv")
    install = "uv pip install -q --python .venv" if uv else ".venv/bin/python -m pip install -q"
    setup = ["uv venv -q --allow-existing" if uv else _VENV, f"{install} {shlex.join(wanted)}"]
    return Environment(".venv/bin/python", setup, [f"{install.partition(' -q')[0]} *"])


def _uv(survey: Survey, folder: str, pyproject: Json, tools: list[str], options: list[str]) -> Environment:
    lock = survey.text(folder, "uv.lock")
    sync = ["uv", "sync", "-q", *(["--locked"] if lock else []), *options]
    sync += ["--all-packages"] if dig(pyproject, "tool", "uv", "workspace") else []
    lacking = [tool for tool in tools if f'name = "{tool}"' not in lock]
    more = [f"uv pip install -q --python .venv {' '.join(lacking)}"] if lacking else []
    return Environment(".venv/bin/python", [shlex.join(sync), *more], ["uv add *", "uv sync *", "uv lock"])


def _group(pyproject: Json, name: str, seen: set[str]) -> list[str]:
    entries = dig(pyproject, "dependency-groups").get(name)
    if name in seen or not isinstance(entries, list):
        return []
    included = [str(entry.get("include-group")) for entry in entries if isinstance(entry, dict)]
    return [*strings(entries), *(each for other in included for each in _group(pyproject, other, seen | {name}))]


def _is_package(survey: Survey, folder: str, pyproject: Json) -> bool:
    return (
        "build-system" in pyproject
        or survey.has(folder, "setup.py")
        or bool("project" in pyproject and survey.under(folder, "/src/**/*.py"))
    )


def _options(flag: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]


def _can_import(modules: list[str]) -> str:
    return f"import importlib.util as u; assert all(map(u.find_spec, {modules}))"


def requirement_name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement.strip())[0].lower().replace("_", "-")
