"""The sessions of nox, the environments of Hatch, and the tasks of PDM and Poe."""

from __future__ import annotations

import ast
import re
import warnings

from harness.onboarding.recipes.recipe import Recipe, lines_of
from harness.onboarding.survey import Survey, dig, strings
from harness.system.record import Json


def read(survey: Survey, folder: str) -> list[Recipe]:
    tools = dig(survey.table(folder, "pyproject.toml"), "tool")
    environments = dig(tools, "hatch", "envs") | dig(survey.table(folder, "hatch.toml"), "envs")
    tasks = dig(tools, "pdm", "scripts") | dig(tools, "poe", "tasks") | dig(tools, "taskipy", "tasks")
    return [
        *from_noxfile(survey.text(folder, "noxfile.py")),
        *from_hatch(environments),
        *(Recipe.of(name, "\n".join(lines_of(task))) for name, task in tasks.items()),
    ]


def from_noxfile(source: str) -> list[Recipe]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return []
    return [_session(node) for node in module.body if isinstance(node, ast.FunctionDef) and node.decorator_list]


def _session(function: ast.FunctionDef) -> Recipe:
    recipe = Recipe(function.name)
    for node in ast.walk(function):
        if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
            continue
        words = [each.value for each in node.args if isinstance(each, ast.Constant) and isinstance(each.value, str)]
        if node.func.attr == "install":
            recipe.calls.append(["pip", "install", *words])
        elif node.func.attr == "dependency_groups":
            recipe.calls.append(["pip", "install", *(f"--group={group}" for group in words)])
        elif node.func.attr in ("run", "run_install", "run_always") and words:
            # A list that is spread out before `-m` or `run` holds Python or coverage.
            start = {"-m": ["python"], "run": ["coverage"]}.get(words[0], [])
            recipe.calls.append([*start, *words])
    return recipe


def from_hatch(environments: Json) -> list[Recipe]:
    found = []
    for name, own in environments.items():
        settings = dig(environments, "default") | dig(own)
        install = ["pip", "install", f".[{','.join(strings(settings.get('features')))}]"]
        install += [*strings(settings.get("dependencies")), *strings(settings.get("extra-dependencies"))]
        install += [f"--group={group}" for group in strings(settings.get("dependency-groups"))]
        scripts = dig(own, "scripts") or ({"run": "pytest"} if name == "hatch-test" else {})
        for script, commands in scripts.items():
            recipe = Recipe.of(f"{name} {script}", re.sub(r"\{args:?([^{}]*)\}", r"\1", "\n".join(lines_of(commands))))
            recipe.calls.insert(0, install)
            recipe.env |= {key: str(value) for key, value in dig(settings, "env-vars").items()}
            found.append(recipe)
    return found
