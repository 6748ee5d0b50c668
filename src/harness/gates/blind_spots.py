"""What a config leaves unchecked although every gate is green: no tests gate, or `paths` that match no file."""

from __future__ import annotations

from collections.abc import Iterator

from harness.config.optin import CONFIG_PATH
from harness.config.settings import Config, Gate
from harness.gates.report import Report
from harness.gates.tests.changes.sides import SOURCE, TEST_FILES
from harness.gates.work import Work
from harness.system.git import Repo
from harness.system.globs import matching
from harness.system.text import one_line

NO_TESTS = "test results"  # the name of a report; no configured gate's holds a space


def warnings(repo: Repo, config: Config) -> list[str]:
    """What the gates would not check, for a person who sets a repository up or is about to leave a mission."""
    files = repo.files(config.tip(repo))
    found = [] if config.tests_gates else [f"The config has no tests gate. {_without_one(config, files)}"]
    for gate in config.gates.values():
        if slips := list(_slips(gate, files, repo)):
            found += [f"In the gate {gate.name}, {_did_you_mean(*slip)}" for slip in slips]
        elif gate.paths and not matching(gate.paths, files):
            listed = one_line(", ".join(gate.paths))
            found.append(f"The gate {gate.name} is skipped until a file matches {listed}. None does now.")
    return found


def caveat(config: Config) -> list[str]:
    """What to say below a task's reports."""
    return [] if config.tests_gates else ["The config has no tests gate, so no test's result was read."]


def no_tests(work: Work) -> Report | None:
    """A report that the config has no tests gate. It is an error if the project has tests and nothing runs."""
    if work.config.tests_gates:
        return None
    files = work.repo.files(work.base)
    summary = f"the config has no tests gate. {_without_one(work.config, files)}"
    unrun = not work.config.commands and not work.promises and _test_files(files)
    return Report(NO_TESTS, summary, outcome="error" if unrun else "skipped")


def mistaken_paths(work: Work, gate: Gate) -> Report | None:
    """For a gate that its `paths` would skip: an error, if a pattern looks meant for what the work changed."""
    left_out = [pattern for pattern in gate.paths if pattern.startswith("!")]
    # The changed files are few, and mostly rule it out.
    if not any(matching([guess, *left_out], work.changed) for _, guess in _guesses(gate, work.changed, work.repo)):
        return None
    for pattern, meant in _slips(gate, work.repo.files(work.head), work.repo):
        if matching([meant, *left_out], work.changed):
            return Report(gate.name, f"{_did_you_mean(pattern, meant)} Correct {CONFIG_PATH}.", outcome="error")
    return None


def _without_one(config: Config, files: list[str]) -> str:
    tests = _test_files(files)
    if not tests:
        return "No test checks the work."
    fact = "sees whether tests such as {} ran" if config.commands else "runs tests such as {}"
    return f"Nothing {fact.format(one_line(tests[0]))}. Add one to {CONFIG_PATH}: `tests: {{tests: COMMAND}}`"


def _test_files(files: list[str]) -> list[str]:
    return matching([*TEST_FILES, "test_*", "tests/**/*.rs"], [file for file in files if file.endswith(SOURCE)])


def _did_you_mean(pattern: str, meant: str) -> str:
    return f"the pattern '{one_line(pattern)}' matches no file, and '{one_line(meant)}' does."


def _slips(gate: Gate, files: list[str], repo: Repo) -> Iterator[tuple[str, str]]:
    """Each pattern that matches none of the files, with one much like it that does."""
    for pattern, guess in _guesses(gate, files, repo):
        # Beside patterns that work, one for a folder at the top may well be there in case it is ever made.
        elsewhere = guess.startswith("**/") and not pattern.startswith("**/")
        if not matching(gate.listed_paths if elsewhere else [pattern], files) and matching([guess], files):
            yield pattern, guess


def _guesses(gate: Gate, files: list[str], repo: Repo) -> Iterator[tuple[str, str]]:
    """Each pattern with the names in it spelt as the files spell them, from the repository's top, and at any depth."""
    patterns = [pattern for pattern in gate.listed_paths if not pattern.startswith("!")]
    names = {name for file in files for name in file.split("/")} if patterns else set()
    spellings = {_letters(name): name for name in sorted(names)}
    for pattern in patterns:
        parts = pattern.removeprefix(f"{repo.home().root}/" if pattern.count("/") > 2 else "").split("/")
        respelt = "/".join(part if part in names else spellings.get(_letters(part), part) for part in parts)
        if respelt != pattern:
            yield pattern, respelt
        elif "/" in pattern.strip("/") and not pattern.startswith(("**", "/")):
            yield pattern, f"**/{pattern}"


def _letters(name: str) -> str:
    """The same for names that differ in case, in a final s, or in the order of their letters."""
    lower = name.casefold()
    digits = "".join(filter(str.isdigit, lower))
    return "".join(sorted(lower.removesuffix("s"))) + digits
