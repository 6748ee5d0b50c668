"""The jobs of GitHub Actions, GitLab CI and Travis CI."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import yaml

from harness.onboarding.recipes.recipe import Recipe, lines_of
from harness.onboarding.survey import Survey, dig, join
from harness.system.record import Json

WORKFLOWS = "/.github/workflows/*.y*ml"


def read(survey: Survey, folder: str) -> list[Recipe]:
    found = []
    for file in survey.under("", WORKFLOWS):
        workflow = loaded(survey, file)
        for name, job in dig(workflow, "jobs").items():
            found.append(_job(f"{file.rpartition('/')[2]} {name}", workflow, dig(job), folder))
    for name, job in {} if folder else loaded(survey, ".gitlab-ci.yml").items():
        script = lines_of([dig(job).get("before_script"), dig(job).get("script")])
        found.append(Recipe.of(name, "\n".join(script)))
    if travis := {} if folder else loaded(survey, ".travis.yml"):
        script = lines_of([travis.get(phase) for phase in ("install", "before_script", "script")])
        found.append(Recipe.of(".travis.yml script", "\n".join(script)))
    return [recipe for recipe in found if recipe.calls]


def python_versions(survey: Survey) -> list[int]:
    """The minor versions of Python 3 that the workflows name, oldest first."""
    text = survey.text("", *survey.under("", WORKFLOWS))
    settings = re.findall(r"(?m)\bpython(?:[-_]versions?)?: *(\[[^\]]*\]|.*(?:\n *- *[\"']?(?:pypy-?)?3\..*)*)", text)
    return sorted({int(minor) for setting in settings for minor in re.findall(r"(?<![\w.-])3\.(\d+)", setting)})


def loaded(survey: Survey, name: str) -> Json:
    """Every value as text, whatever its tag. A file that its own tool would refuse says nothing."""
    with suppress(yaml.YAMLError, RecursionError):
        return dig(yaml.load(survey.text("", name), yaml.BaseLoader))
    return {}


def _job(name: str, workflow: Json, job: Json, folder: str) -> Recipe:
    recipe = Recipe(name)
    usual = dig(workflow, "defaults", "run") | dig(job, "defaults", "run")
    steps: Any = job.get("steps")
    for step in map(dig, steps if isinstance(steps, list) else ()):
        place = join("", str((usual | step).get("working-directory", "")))
        if place == folder and isinstance(step.get("run"), str):
            env = {key: str(value) for each in (workflow, job, step) for key, value in dig(each, "env").items()}
            recipe.add(step["run"], env)
            recipe.env |= env
    return recipe
