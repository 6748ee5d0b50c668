"""A Python project's format, lint and type checks: with its own scope, options and versions where it names them."""

from __future__ import annotations

import posixpath
import re
import shlex
from dataclasses import dataclass, field

from harness.onboarding.recipes import pre_commit
from harness.onboarding.recipes.pre_commit import Hook
from harness.onboarding.recipes.recipe import Recipe, is_literal, unwrapped
from harness.onboarding.stacks import python_needs
from harness.onboarding.stacks.python_needs import Needs
from harness.onboarding.survey import Survey, dig, is_within, join

MAX_PLACES = 12
_NOT_SOURCES = {"test", "tests", "testing", "bench", "benchmarks", "doc", "docs", "examples", "scripts"}
# Options that rewrite files or only shape the output, and those that a gate's command has already.
_LEFT_OUT = re.compile(
    r"--(no-)?fix(-only)?|--unsafe-fixes|--show-fixes|--exit-non-zero-on-\w+|--check|--diff|--colou?r|--output-format=.*"
    r"|--(install-types|non-interactive|show-traceback)"
)


@dataclass(frozen=True)
class Tool:
    purpose: str
    words: tuple[str, ...]  # how a recipe calls it
    options: str  # that keep it from changing files
    hooks: tuple[str, ...]
    settings: tuple[str, ...] = ()  # files of its own

    @property
    def module(self) -> str:
        return self.words[0]

    def command(self, arguments: list[str]) -> str:
        kept = [word for word in arguments if not _LEFT_OUT.fullmatch(word)]
        return shlex.join(["-m", *self.words, *self.options.split(), *kept])


TOOLS = (
    # The project's settings may say `fix = true`, which would pass whatever it can mend.
    Tool("lint", ("ruff", "check"), "--no-fix", ("ruff", "ruff-check"), ("ruff.toml", ".ruff.toml")),
    Tool("lint", ("flake8",), "", ("flake8",), (".flake8",)),
    Tool("format", ("ruff", "format"), "--check", ("ruff-format",)),
    Tool("format", ("black",), "--check", ("black", "black-jupyter")),
    Tool("types", ("mypy",), "", ("mypy",), ("mypy.ini", ".mypy.ini")),
    Tool("types", ("pyright",), "", ("pyright",), ("pyrightconfig.json",)),
)


@dataclass
class Check:
    module: str
    commands: list[str]  # arguments to Python, the likeliest first
    needs: Needs = field(default_factory=Needs)
    version: str = ""  # that pre-commit pins


def detect(survey: Survey, folder: str, recipes: list[Recipe]) -> dict[str, Check]:
    """By purpose. A tool that the project runs comes before one that only has settings."""
    hooks, found = pre_commit.hooks(survey), {}
    for tool in TOOLS:
        hook = next((each for each in hooks if each.id in tool.hooks), None)
        check = _from_recipes(survey, folder, tool, recipes) or (hook and _from_hook(survey, folder, tool, hook))
        if check and tool.purpose not in found:
            check.version = hook.version if hook else ""
            found[tool.purpose] = check
    for tool in TOOLS:
        if tool.purpose not in found and _has_settings(survey, folder, tool):
            found[tool.purpose] = Check(tool.module, [tool.command(each) for each in _scopes(survey, folder, tool)])
    return found


def _from_recipes(survey: Survey, folder: str, tool: Tool, recipes: list[Recipe]) -> Check | None:
    sources = [join("", name) for name in _sources(survey, folder)]
    for recipe in recipes:
        for call in map(unwrapped, recipe.calls):
            arguments = call[len(tool.words) :]
            if tuple(call[: len(tool.words)]) != tool.words or {"--exit-zero", "--version"} & set(arguments):
                continue
            is_whole = all(is_literal(word) and not re.search(r"[<>*]", word) for word in arguments)
            places = [join("", word) for word in arguments if word == "." or survey.exists(folder, word)]
            if places and not any(is_within(a, b) or is_within(b, a) for a in places for b in sources):
                continue  # it checks something apart, such as the examples
            guesses = [tool.command(scope) for scope in _scopes(survey, folder, tool)]
            # Bare, flake8 would read the environment too, and some others would read nothing.
            if is_whole and (places or tool.module in ("ruff", "pyright") or _names_its_files(survey, folder)):
                if tool.module == "flake8" and (not places or "." in arguments):
                    arguments = [*(word for word in arguments if word != "."), *_everything(survey, folder)]
                guesses = [tool.command(arguments), *(guesses if tool.purpose == "types" else ())]
            return Check(tool.module, list(dict.fromkeys(guesses)), python_needs.of_recipe(recipe))
    return None


def _from_hook(survey: Survey, folder: str, tool: Tool, hook: Hook) -> Check | None:
    files = survey.under(folder, "*.py")
    if not (chosen := {name for name in files if hook.reads(join(folder, name))}):
        return None
    options = hook.args or []
    scopes = _scopes(survey, folder, tool)
    places = pre_commit.covering(chosen, files)
    if tool.module == "mypy":
        # The hook passes files by name, to a mypy that has none of the project's dependencies.
        options = ["--ignore-missing-imports"] if hook.args is None else options
    elif len(chosen) < len(files) and len(places) <= MAX_PLACES:
        scopes[0] = places
    if tool.module == "ruff" and scopes[0] != ["."]:
        options = [*options, "--force-exclude"]
    needs = Needs([each for each in hook.dependencies if python_needs.is_installable(each) and tool.module != "mypy"])
    needs.packages += [each for each in hook.dependencies if re.match(r"types-|.*-stubs\b", each)]
    return Check(tool.module, list(dict.fromkeys(tool.command([*options, *scope]) for scope in scopes)), needs)


def _has_settings(survey: Survey, folder: str, tool: Tool) -> bool:
    tools = dig(survey.table(folder, "pyproject.toml"), "tool")
    if tool.words == ("ruff", "format"):
        return "format" in dig(tools, "ruff")
    has_section = f"[{tool.module}]" in survey.text(folder, "setup.cfg", "tox.ini")
    return tool.module in tools or has_section or survey.has(folder, *tool.settings)


def _scopes(survey: Survey, folder: str, tool: Tool) -> list[list[str]]:
    """The arguments to try where the project does not say: the widest first."""
    sources = _sources(survey, folder)
    if tool.module == "mypy":
        scopes = [[], sources] if _names_its_files(survey, folder) else [sources]
    else:
        scopes = [{"pyright": [], "flake8": _everything(survey, folder)}.get(tool.module, ["."]), sources]
    return scopes[:1] if scopes[0] == sources else scopes


def _names_its_files(survey: Survey, folder: str) -> bool:
    """Whether mypy's settings do."""
    ini = survey.text(folder, "mypy.ini", ".mypy.ini", "setup.cfg")
    keys = dig(survey.table(folder, "pyproject.toml"), "tool", "mypy").keys()
    return bool(
        {"files", "packages", "modules"} & keys or re.search(r"(?m)^\[mypy\][^[]*^(files|packages|modules) *=", ini)
    )


def _everything(survey: Survey, folder: str) -> list[str]:
    return sorted({name.partition("/")[0] for name in survey.under(folder, "*.py") if not name.startswith(".")})


def _sources(survey: Survey, folder: str) -> list[str]:
    if survey.under(folder, "/src/**/*.py"):
        return ["src"]
    packages = {posixpath.dirname(name) for name in survey.under(folder, "/*/__init__.py")} - _NOT_SOURCES
    return sorted(packages) or survey.under(folder, "/*.py") or ["."]
