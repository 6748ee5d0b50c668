"""What a project runs on itself, as its CI and its task runners say. They are read, and never run."""

from __future__ import annotations

from harness.onboarding.recipes import pipelines, python_tasks, task_files, tox
from harness.onboarding.recipes.recipe import Recipe
from harness.onboarding.survey import Survey


def of(survey: Survey, folder: str) -> list[Recipe]:
    """The recipes of the project in a folder. Those that say most about their dependencies come first."""
    tasks = {task.command: task.recipe for task in task_files.tasks(survey, folder)}
    jobs = [_with_tasks(job, tasks) for job in pipelines.read(survey, folder)]
    return [*tox.read(survey, folder), *python_tasks.read(survey, folder), *jobs, *tasks.values()]


def _with_tasks(job: Recipe, tasks: dict[str, Recipe]) -> Recipe:
    """A job often installs in one step and runs `make test` in the next. Only together do they say what is needed."""
    calls = []
    for program, *arguments in job.calls:
        named = [program.removeprefix("./"), *(f"{program} {word}" for word in arguments)]
        calls += [call for name in named if name in tasks for call in tasks[name].calls] or [[program, *arguments]]
    return Recipe(job.name, calls, job.env)
