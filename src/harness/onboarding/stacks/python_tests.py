"""The command that runs a Python project's tests, as arguments to Python."""

from __future__ import annotations

import posixpath
import re
import shlex
from dataclasses import dataclass, field

from harness.onboarding.recipes.recipe import Call, Recipe, is_literal, unwrapped
from harness.onboarding.stacks import python_needs
from harness.onboarding.stacks.python_needs import Needs
from harness.onboarding.survey import Survey, is_within

TEST_FILES = ("test_*.py", "*_test.py", "tests.py", "/test.py")
PYTEST = "-m pytest -q"
SETTINGS_MODULE = "DJANGO_SETTINGS_MODULE"
_SOMETHING_ELSE = re.compile(r"bench|fuzz|docs?\b|downstream|e2e|integration|release|publish|propert|mypy|typing|perf")
# The options that decide which tests run and whether they can, and not how the run is reported or shared out.
_WITH_A_VALUE = re.compile(r"-[mkpc]|--(ignore(-glob)?|deselect|import-mode|ds|dc|settings|pythonpath|exclude-tag)")
_ALONE = re.compile(r"--(doctest-modules|doctest-glob=.*|pyargs)")
_REPORTS_ON = ("--cov", "--source", "--rootdir", "--basetemp", "--cov-config")  # their value may be a folder
_FOR_THE_RUN_ITSELF = re.compile(r"(COVERAGE|COV|PIP|UV|TOX|PYTHON|PYTEST|VIRTUALENV|GITHUB|FORCE).*|PATH|HOME|PREFIX")
# What in pytest's settings or the tests shows that a plugin is needed.
_PLUGINS = {
    "pytest-cov": r"addopts\b[^\]]{0,400}--cov",
    "pytest-xdist": r"addopts\b[^\]]{0,400}(-n ?auto|--numprocesses|--dist)",
    "pytest-asyncio": r"\basyncio_mode\b",
    "pytest-django": SETTINGS_MODULE + r" *=",
    "pytest-timeout": r"addopts\b[^\]]{0,400}--timeout",
    "pytest-benchmark": r"addopts\b[^\]]{0,400}--benchmark",
}
# What CI's machines and older environments had unasked, and so is often not declared. No other name is ever guessed.
_HELPERS = {
    "setuptools<81": r"(?:import|from) (?:pkg_resources|setuptools|distutils)\b|[\"']setuptools[\"']",
    "pytest-mock": r"def \w+\([^)]*\bmocker\b",
    "pytest-asyncio": r"pytest\.mark\.asyncio",
    "pytest-benchmark": r"def test\w+\([^)]*\bbenchmark\b",
    **{name: rf"(?m)^ *(?:import|from) {name}\b" for name in ("mock", "six", "hypothesis", "freezegun", "pytz")},
}


@dataclass
class Tests:
    commands: list[str]  # the likeliest first
    needs: Needs = field(default_factory=Needs)
    env: dict[str, str] = field(default_factory=dict)
    were_found: bool = False
    helpers: list[str] = field(default_factory=list)
    last_resorts: list[str] = field(default_factory=list)


def detect(survey: Survey, folder: str, recipes: list[Recipe]) -> Tests:
    guess = _guess(survey, folder)
    own = _from_recipes(survey, folder, recipes)
    found = own or Tests([guess])
    files = survey.under(folder, *TEST_FILES, "conftest.py", "/test*/**/*.py", "/run*tests.py")
    found.were_found = bool(own or files)
    source = survey.text(folder, *files)
    found.helpers = [name for name, sign in _HELPERS.items() if re.search(sign, source)]
    found.helpers += python_needs.of_setup_script(survey.text(folder, "setup.py"))
    if guess.startswith("-m django") and found.commands[0].startswith(PYTEST):
        guess = PYTEST
    found.commands.append(guess)
    if PYTEST in found.commands:
        # Examples and documents often hold test files that need more than the suite does.
        homes = [home for home in ("tests", "test") if survey.under(folder, f"/{home}/")]
        found.commands += [f"{PYTEST} {home}" for home in homes[:1]]
        if unseen := survey.under(folder, "/test.py", "/tests.py"):  # pytest does not look for these names
            found.commands.append(f"{PYTEST} {shlex.join(unseen)}")
        # The options may be for plugins that no longer load, and the tests in files of any name.
        found.last_resorts = [f"{PYTEST} -o addopts="] if files else []
        found.last_resorts += [f"{PYTEST} -o addopts= -o 'python_files=*.py' {home}" for home in homes[:1]]
        settings = survey.text(folder, "pyproject.toml", "setup.cfg", "pytest.ini")
        settings += "".join(survey.text(folder, "tox.ini").partition("[pytest]")[1:])
        found.needs |= Needs(
            [name for name, sign in _PLUGINS.items() if "pytest" in settings and re.search(sign, settings)]
        )
    found.last_resorts += survey.under(folder, "/run*tests.py", "/test*/run*tests.py")[:1]
    found.last_resorts += ["-m unittest discover"] if "TestCase" in source else []
    found.commands = list(dict.fromkeys(found.commands))
    return found


def _from_recipes(survey: Survey, folder: str, recipes: list[Recipe]) -> Tests | None:
    for recipe in recipes:
        for call in () if _SOMETHING_ELSE.search(recipe.name) else map(unwrapped, recipe.calls):
            if call and (command := _command(survey, folder, call)):
                return Tests([command], python_needs.of_recipe(recipe), _variables(recipe))
    return None


def _command(survey: Survey, folder: str, call: Call) -> str:
    """Empty unless the call runs the suite, or most of it."""
    program, *arguments = call
    name, is_here = posixpath.basename(program), survey.has(folder, program)
    if program == "unittest":
        return shlex.join(["-m", "unittest", *(word for word in arguments if is_literal(word) and word != "-v")])
    if program == "pytest":
        start = PYTEST
    elif arguments[:1] == ["test"] and program in ("django", "django-admin", "django-admin.py"):
        start, arguments = "-m django test --noinput", arguments[1:]
    elif arguments[:1] == ["test"] and name == "manage.py" and is_here:
        start, arguments = f"{shlex.quote(program)} test --noinput", arguments[1:]
    elif re.fullmatch(r"run_?tests?\.py", name) and is_here:
        start = shlex.quote(program)
    else:
        return ""
    options, places = _sorted_out(survey, folder, arguments)
    files = survey.under(folder, *TEST_FILES)
    reached = [file for file in files if any(is_within(file, posixpath.normpath(place)) for place in places)]
    selects = any(flag in ("-m", "-k") and not value.startswith("not ") for flag, value in options)
    if selects or (places and 2 * len(reached) < len(files)):
        return ""
    return " ".join(
        [start, *(shlex.quote(word) for option in options for word in option if word), *map(shlex.quote, places)]
    )


def _sorted_out(survey: Survey, folder: str, arguments: list[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """The options worth keeping, each with its value, and the files and folders to test."""
    options, places, words = [], [], iter(arguments)
    for word in words:
        flag, _, value = word.partition("=")
        if _WITH_A_VALUE.fullmatch(flag):
            if is_literal(value := value or next(words, "$")):
                options.append((flag, value))
        elif _ALONE.fullmatch(word):
            options.append((word, ""))
        elif word in _REPORTS_ON:
            next(words, "")
        elif survey.exists(folder, word):
            places.append(word)
    return options, places


def _variables(recipe: Recipe) -> dict[str, str]:
    """Those that the tests may read. A CI job's lead to its own services and secrets, and stay there."""
    is_a_job = ".yml " in recipe.name or ".yaml " in recipe.name
    return {
        name: value
        for name, value in recipe.env.items()
        if name == SETTINGS_MODULE or not (is_a_job or _FOR_THE_RUN_ITSELF.fullmatch(name))
        if name.isidentifier() and re.fullmatch(r"[\w./-]+", value)
    }


def _guess(survey: Survey, folder: str) -> str:
    manifests = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "pytest.ini", "tox.ini")
    settings = survey.text(folder, *manifests, *survey.under(folder, "/*requirements*", "/requirements/"))
    files = survey.under(folder, *TEST_FILES)
    if survey.has(folder, "pytest.ini") or survey.under(folder, "conftest.py") or "pytest" in settings:
        return PYTEST
    if survey.mentions(folder, "pytest", *TEST_FILES):
        return PYTEST
    if survey.has(folder, "manage.py"):
        return "manage.py test --noinput"
    module = django_settings(survey, folder)
    for script in ("runtests.py", "tests/runtests.py"):  # such a script may hold Django's settings itself
        if survey.has(folder, script) and (module or "django" in survey.text(folder, script)):
            return script
    if module:
        return f"-m django test --noinput --settings {module}"
    homes = {posixpath.dirname(name) for name in files}
    if len(homes) == 1 and all("TestCase" in survey.text(folder, name) and "_test.py" not in name for name in files):
        (home,) = homes
        is_found = not home or ("/" not in home and survey.has(folder, f"{home}/__init__.py"))
        return "-m unittest discover" + ("" if is_found else f" -s {shlex.quote(home)}")
    return PYTEST


def django_settings(survey: Survey, folder: str) -> str:
    """The module with which a reusable Django app is tested."""
    files = survey.under(folder, "**/test*/**/settings.py", "test_settings.py", "settings_test.py")
    files = [name for name in files if "INSTALLED_APPS" in survey.text(folder, name) and "-" not in name]
    return min(files, key=len).removesuffix(".py").removeprefix("src/").replace("/", ".") if files else ""
