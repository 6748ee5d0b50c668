"""What a project runs on itself, as its CI and its task runners say. They are read, and never run."""

from __future__ import annotations

from harness.onboarding.recipes import pipelines, python_tasks, task_files, tox
from harness.onboarding.recipes.recipe import Recipe
from harness.onboarding.survey import Survey


def of(survey: Survey, folder: str) -> list[Recipe]:
    """The recipes of the project in a folder. Those that say most about their dependencies come first."""
    readers = (tox.read, python_tasks.read, pipelines.read, task_files.read)
    return [recipe for read in readers for recipe in read(survey, folder)]
