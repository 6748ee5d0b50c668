"""What the scripts of a package.json come to run, so that no check runs twice and none rewrites files."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from harness.onboarding.proposal import TESTS, Project

_PURPOSES = {
    "format": r"prettier|dprint|oxfmt|biome format",
    "lint": r"eslint|xo|(semi|neo|ts-)?standard|biome|oxlint|stylelint|jshint|tslint|markdownlint(-cli2)?|publint|knip",
    "types": r"tsc|tsgo|vue-tsc|tsd|flow|svelte-check|attw|tstyche",
}
_BEFORE_A_PROGRAM = re.compile(r"^(?:(?:cross-env|npx|bunx|pnpm exec|yarn|pnpm|--no-install|\w+=\S*) +)*")
_RUNS_A_SCRIPT = re.compile(
    r"(?:(?:npm|pnpm|yarn|bun)(?: -s| --silent)?(?: run(?:-script)?)?|node --run)(?: -s| --silent)? (\S+)"
)
_RUNS_SEVERAL = re.compile(r"(?:npm-run-all|run-s|run-p) (.*)")
_WRITES = re.compile(r" (--write|-w|--fix|--unsafe|--apply|--apply-unsafe)(?= |$)")
# Their answer changes from day to day, or they send something out.
_REACHES_OUT = re.compile(r"\b(npm|pnpm|yarn)\b.* audit\b|(^|[ |/])(aud|snyk|codecov|coveralls)( |$)")
_RUNS_TESTS = re.compile(r"(?<![\w.-])(_?mocha|ava|tape?|uvu|jest|vitest|jasmine|qunit|node|tsx)( |$)")
_MEASURES = re.compile(r"^(nyc|c8)( --?[\w-]+(=\S+| \d+)?)* (?=\w)| --(check-)?coverage(?= |$)")
_EMITS = re.compile(r"tsc(?!.*--noEmit)")
MAX_STEPS = 200


def steps(command: str, scripts: Mapping[str, str]) -> list[str]:
    """The commands that are left once each script is replaced by its body, with its `pre` and `post` scripts."""
    found: list[str] = []
    waiting = command.split("&&")
    for _ in range(MAX_STEPS):
        if not waiting:
            return found
        step = waiting.pop(0).strip()
        if names := _scripts_called(step, scripts):
            bodies = [
                scripts[each] for name in names for each in (f"pre{name}", name, f"post{name}") if each in scripts
            ]
            waiting[:0] = [part for body in bodies for part in body.split("&&")]
        elif step:
            found.append(step)
    return [command]  # scripts that call each other without end


def purpose_of(step: str) -> str:
    """Which kind of check a step is, if any."""
    program = _BEFORE_A_PROGRAM.sub("", step)
    return next((purpose for purpose, names in _PURPOSES.items() if re.match(rf"({names})( |$)", program)), "")


def program_of(step: str) -> str:
    return _BEFORE_A_PROGRAM.sub("", step).partition(" ")[0]


def rewrites(step: str) -> bool:
    return bool(_WRITES.search(step)) and purpose_of(step) in ("format", "lint")


def only_checking(program: str, scripts: Mapping[str, str]) -> str:
    """The project's own call of a formatter or linter, on the same files, but changing none. Empty if it has none."""
    calls = [
        step.strip() for body in scripts.values() for step in body.split("&&") if program_of(step.strip()) == program
    ]
    for call in sorted(calls, key=rewrites):
        call = _WRITES.sub("", _BEFORE_A_PROGRAM.sub("", call))
        if not re.search(r"[$|;]|--watch|--staged", call) and any(word[0] != "-" for word in call.split()[1:]):
            is_silent = program == "prettier" and not re.search(r" (--check|-c|-l|--list-different)\b", call)
            return call.replace("prettier", "prettier --check", 1) if is_silent else call
    return ""


def runners_alone(scripts: Mapping[str, str], execute: str) -> str:
    """The steps of the test script that start a runner in Node, with no measure of coverage. Empty if none does."""
    found = [step for step in steps("npm test", scripts) if _RUNS_TESTS.search(step) and not purpose_of(step)]
    found = [_MEASURES.sub("", step) for step in found if not re.search(r"\b(browserify|playwright|karma)\b", step)]
    return _joined(found, execute) if found else ""


def without_repeats(project: Project, scripts: Mapping[str, str], execute: str) -> None:
    """Take out of each check what the test script, or the lint script, runs anyway."""
    if not project.members and TESTS in project.commands:
        _beside_the_tests(project, scripts, execute)
    linting = steps(project.commands.get("lint", ""), scripts)
    for purpose in ("format", "types"):
        if purpose in project.commands and set(steps(project.commands[purpose], scripts)) <= set(linting):
            del project.commands[purpose]


def _beside_the_tests(project: Project, scripts: Mapping[str, str], execute: str) -> None:
    testing = steps(project.commands[TESTS], scripts)
    # Without --noEmit, tsc may be building what the tests import.
    included = [step for step in testing if purpose_of(step) and not _EMITS.match(_BEFORE_A_PROGRAM.sub("", step))]
    scripted = {step for purpose in _PURPOSES for step in steps(project.commands.get(purpose, ""), scripts)}
    loose = [step for step in included if step not in scripted and not rewrites(step)]
    for purpose in _PURPOSES:
        own = steps(project.commands.get(purpose, ""), scripts)
        rest = [step for step in own if step not in testing or not purpose_of(step)]
        if rest != own:
            project.within_tests[purpose] = project.commands.pop(purpose)
            if any(map(purpose_of, rest)):
                project.commands[purpose] = _joined(rest, execute)
        elif not own and (checks := [step for step in loose if purpose_of(step) == purpose]):
            project.within_tests[purpose] = _joined(checks, execute)
    alone = [step for step in testing if step not in included and not _REACHES_OUT.search(step)]
    if alone and any(map(_REACHES_OUT.search, testing)):
        project.commands |= project.within_tests | {TESTS: _joined(alone, execute)}
        project.within_tests, project.other_commands[TESTS] = {}, []
    elif alone and included:
        project.tests_alone = [_joined(alone, execute)]
        project.other_commands.setdefault(TESTS, []).insert(0, project.tests_alone[0])


def _joined(commands: list[str], execute: str) -> str:
    """As a script would run them, with the packages' programs at hand."""
    commands = [command.removeprefix(f"{execute} ") for command in commands]
    if all(purpose_of(command) and _BEFORE_A_PROGRAM.sub("", command) == command for command in commands):
        return " && ".join(f"{execute} {command}" for command in commands)
    return " && ".join(['export PATH="$PWD/node_modules/.bin:$PATH"', *commands])


def _scripts_called(step: str, scripts: Mapping[str, str]) -> list[str]:
    if several := _RUNS_SEVERAL.fullmatch(step):
        patterns = [word.strip("\"'") for word in several[1].split() if not word.startswith("-")]
        return [name for pattern in patterns for name in scripts if fnmatchcase(name, pattern)]
    if not (one := _RUNS_A_SCRIPT.fullmatch(step)) or step == "bun test":
        return []
    name = one[1].strip("\"'")
    if start := re.fullmatch(r"/\^([\w:-]+)(\.\*)?/", name):  # pnpm takes a regular expression
        return [each for each in scripts if each.startswith(start[1])]
    return [name] if name in scripts else []
