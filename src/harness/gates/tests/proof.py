"""Whether a run proves anything, whatever it says of single tests."""

from __future__ import annotations

import re

from harness.config.settings import Gate
from harness.gates.tests.findings import listing
from harness.gates.tests.names import named
from harness.gates.tests.results import AUTOMAKE, Run

HOW_TO_REPORT = (
    "harness reads the usual runners of Python, JavaScript, Go, Rust, Ruby, PHP, Maven, Gradle, CMake, Meson and "
    "Automake, if the command keeps the variables that it is given. For any other runner, have it write a JUnit file "
    "and name that in the gate: `junit: [report.xml]`."
)
CUT_SHORT = "has a red test that may hide what comes after it"
_FAILS_FAST = re.compile(r"(?<![\w-])(?:--(?:bail|fail-?fast|exitfirst|maxfail|stop-on-\w+)|-failfast)\b|pytest.* -x\b")
_KEEPS_GOING = re.compile(r"make [^&;\n]*(?<!\S)(?:-[a-z]*k|--keep-going)")
_PREPARES = re.compile(r"^[\s(]*(?:cd|mkdir|rm|cp|export|source|\.) .*|\b\w+=\S*|\S*(?:db:|prepare|build|install)\S*")
_RUNNER = re.compile(r"[^#:]*(?<![\w.-])(?:mocha|ava|jest|vitest|pytest|rspec|phpunit|(?:bun|go|rails) test)(?: |$)")
_RUNS_TESTS = re.compile(r"test|spec|junit|\.xml|\.sh\b|\b(?:mocha|ava|jest|tap|phpunit|rake|mvn|gradlew?)\b", re.I)


def flaws(run: Run, gate: Gate, commands: str) -> dict[str, str]:
    """Each reason why the run is no proof, with the details. The same flaw has the same words in any run.

    `commands` is the gate's command with the scripts that it calls.
    """
    if run.timed_out:
        return {f"timed out after {gate.timeout:g} seconds": run.output}
    if run.unfinished:
        return {f"stopped before {run.unfinished[0]} had run its last test": run.output}
    if not run.tests:
        return {"ran no tests" if run.runners else "gave no per-test results": run.output}
    found = {}
    if not run.passed:
        found["passed no test"] = "" if run.failed else run.output
    elif run.status and not run.ended_by_failures:
        cause = "and not because of its red tests" if run.failed else "although no test failed"
        found[f"exited {run.status}, {cause}"] = run.output
    elif _may_be_cut_short(run, gate, commands):
        found[CUT_SHORT] = ""
    for pattern in gate.require:
        tests = named(pattern, run.tests)
        skipped = [test for test in tests if test in run.skipped]
        if skipped or not tests:
            found[f"did not run `{pattern}`, which the gate requires"] = (
                listing(skipped, 20) or "No test has that name."
            )
    return found


def _may_be_cut_short(run: Run, gate: Gate, commands: str) -> bool:
    if run.ended_by_failures:
        if AUTOMAKE in run.runners and not _KEEPS_GOING.search(commands):
            return True
        return _hides_something(gate.tests.replace("\\\n", " "), commands)
    if gate.junit and run.failed and "&&" in gate.tests:
        # Each part of the command ran, but a part may itself have stopped at its red test.
        return bool(_FAILS_FAST.search(gate.tests)) or _hides_something("", commands.removeprefix(gate.tests))
    return False


def _hides_something(command: str, commands: str) -> bool:
    """Whether a runner that exits non-zero would keep later tests from running, or a later failure from being seen."""
    followed = [*re.findall(r"([^&;\n]*(?:>&\d[^&;\n]*)?)&&", commands), *re.split(r"[;\n]", command.strip())[:-1]]
    suites = {part.strip() for part in re.split(r"&&|[;\n]", commands) if _RUNNER.match(part)}
    stops_at_a_module = re.search(r"\bgradlew? (?!.*--continue)", commands)
    if _FAILS_FAST.search(commands) or stops_at_a_module or len(suites) > 1:
        return True
    return any(_RUNS_TESTS.search(_PREPARES.sub("", part)) for part in followed)


def advice(flaw: str, run: Run, gate: Gate) -> str:
    """How a person mends a flaw that the base has too."""
    if flaw == CUT_SHORT:
        return (
            "Mend the red tests. Or give each part of the command a gate of its own, and take out options like --bail."
            " Gradle needs --continue, and `make check` needs -k."
        )
    if run.timed_out:
        return "Raise the gate's `timeout`, or mend the suite."
    if run.tests or run.unfinished:
        return "Mend the suite or the gate's set-up."
    if run.runners:
        return "Add a first test, or correct the gate's command."
    if gate.junit is not None:
        return f"The command must write {', '.join(gate.junit)} on each run. Correct one or the other."
    if run.status:
        return f"The command exited {run.status}. If a dependency is missing, install it with `setup`. {HOW_TO_REPORT}"
    return HOW_TO_REPORT
