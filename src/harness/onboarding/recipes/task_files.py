"""The tasks of Make, just, Task and mise, and the scripts that stand in for them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.gates.tests.changes.invoked import RULE_FILES
from harness.onboarding.recipes.pipelines import loaded
from harness.onboarding.recipes.recipe import Recipe, lines_of
from harness.onboarding.survey import Survey, dig, join

_RULE = re.compile(r"(?m)^@?([\w-]+)(?: [^:=\n]*(?:=[^:\n]*)?)?:(?!=).*\n((?:[ \t].*\n?)*)")
_SETTING = re.compile(r"""(?m)^(?:export +)?(\w+) *[:?]?= *["']?(.*?)["']? *$""")
_SCRIPTS = [
    f"/{home}/{name}{end}"
    for home in ("scripts", "script")
    for name in ("test", "lint", "check")
    for end in ("", ".sh")
]


@dataclass(frozen=True)
class Task:
    command: str  # what starts it
    recipe: Recipe


def tasks(survey: Survey, folder: str) -> Iterator[Task]:
    for program, files in RULE_FILES.items():
        text = survey.text(folder, *files) + "\n"
        variables = dict(_SETTING.findall(text))
        for name, body in _RULE.findall(text):
            yield Task(f"{program} {name}", Recipe.of(name, re.sub(r"(?m)^\s+[@-]*(?=[\w$./])", "", body), variables))
    for program, table in (
        ("mise run", survey.table(folder, "mise.toml") or survey.table(folder, ".mise.toml")),
        ("task", loaded(survey, join(folder, "Taskfile.yml"))),
    ):
        for name, task in dig(table, "tasks").items():
            yield Task(f"{program} {name}", Recipe.of(name, "\n".join(lines_of(task))))
    for script in survey.under(folder, *_SCRIPTS):
        if script.count("/") == 1:
            name = posixpath.basename(script).removesuffix(".sh")
            yield Task(script, Recipe.of(name, survey.text(folder, script)))
