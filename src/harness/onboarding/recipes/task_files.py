"""The tasks of Make, just, Task and mise, and the scripts that stand in for them."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from harness.gates.tests.changes.invoked import RULE_FILES
from harness.onboarding.recipes.pipelines import loaded
from harness.onboarding.recipes.recipe import Recipe, is_literal, lines_of
from harness.onboarding.survey import Survey, dig, join

_RULE = re.compile(r"(?m)^@?([\w-]+)(?: [^:=\n]*(?:=[^:\n]*)?)?:(?!=).*\n((?:[ \t].*\n?)*)")
_SETTING = re.compile(r"""(?m)^(?:export +)?(\w+) *[:?]?= *["']?(.*?)["']? *$""")
_SCRIPTS = [
    f"/{home}/{name}{end}"
    for home in ("scripts", "script")
    for name in ("test", "lint", "check")
    for end in ("", ".sh")
]
_FOR_TESTS = ("test", "tests", "check", "run-tests", "run_tests", "runtests", "unittest")
_COMPILER = re.compile(r"\$[({](CC|CXX|LD|LINK\.\w+)[)}]|(.*/)?(cc|gcc|clang|[cg]\+\+|clang\+\+|c99|tcc)(-\d+)?")
_RUNS_NO_TEST = ("echo", "printf", "mkdir", "rm", "cp", "mv", "chmod", "strip")


@dataclass(frozen=True)
class Task:
    command: str  # what starts it
    recipe: Recipe


def for_tests(survey: Survey, folder: str) -> list[str]:
    """The commands that run the tests, the likeliest first. A Makefile may lie among the tests."""
    found = {task.recipe.name: task for task in reversed([*tasks(survey, folder)])}
    commands = [found[name].command + _then_run(survey, folder, found[name]) for name in _FOR_TESTS if name in found]
    for home in ("test", "tests"):
        for task in tasks(survey, join(folder, home)):
            if task.recipe.name in (*_FOR_TESTS, "run"):
                commands.append(f"cd {home} && {task.command}{_then_run(survey, join(folder, home), task)}")
    return commands


def _then_run(survey: Survey, folder: str, task: Task) -> str:
    """A rule named `test` often only builds the program of that name, and would pass any code that compiles."""
    name = task.recipe.name
    calls = [call for call in task.recipe.calls if call[0] not in _RUNS_NO_TEST]
    if not task.command.startswith("make ") or not all(_COMPILER.fullmatch(call[0]) for call in calls):
        return ""
    programs = [call[call.index("-o") + 1] for call in calls if "-o" in call[:-1] and "-c" not in call]
    if not calls and survey.has(folder, f"{name}.c", f"{name}.cc", f"{name}.cpp"):
        # Make's own rule builds it, unless the target only stands for others.
        return f" && {{ [ ! -f {name} ] || ./{name}; }}"
    programs = [program.replace("$@", name) for program in programs]
    return "".join(f" && ./{shlex.quote(posixpath.normpath(each))}" for each in programs if is_literal(each))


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
