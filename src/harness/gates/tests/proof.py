"""Whether a run proves anything, whatever it says of single tests."""

from __future__ import annotations

from harness.config import Gate
from harness.gates.tests.findings import listing
from harness.gates.tests.names import named
from harness.gates.tests.results import Run

HOW_TO_REPORT = (
    "harness reads pytest, unittest, jest, vitest, node --test, bun test, go test and cargo test, if the command keeps "
    "the variables that it is given. For any other runner, have it write a JUnit file and name that in the gate: "
    "`junit: [report.xml]`. To judge a command by its exit status alone, make it a `run:` gate."
)


def flaws(run: Run, gate: Gate) -> dict[str, str]:
    """Each reason why the run is no proof, with the details. The same flaw has the same words in any run."""
    if run.timed_out:
        return {f"timed out after {gate.timeout:g} seconds": run.output}
    if run.unfinished:
        return {f"stopped before {run.unfinished[0]} had run its last test": run.output}
    if not run.tests:
        return {"ran no tests" if run.runners else "gave no per-test results": run.output}
    found = {}
    if not run.passed:
        found["passed no test"] = "" if run.failed else run.output
    elif run.status and not run.failed:
        found[f"exited {run.status}, although no test failed"] = run.output
    for pattern in gate.options.get("require", []):
        tests = named(pattern, run.tests)
        skipped = [test for test in tests if test in run.skipped]
        if skipped or not tests:
            found[f"did not run `{pattern}`, which the gate requires"] = (
                listing(skipped, 20) or "No test has that name."
            )
    return found


def advice(run: Run, gate: Gate) -> str:
    """How a person mends a flaw that the base has too."""
    if run.timed_out:
        return "Raise the gate's `timeout`, or mend the suite."
    if run.tests or run.unfinished:
        return "Mend the suite or the gate's set-up."
    if run.runners:
        return "Add a first test, or correct the gate's command."
    if "junit" in gate.options:
        return f"The command must write {', '.join(gate.options['junit'])} on each run. Correct one or the other."
    if run.status:
        return f"The command exited {run.status}. If a dependency is missing, install it with `setup`. {HOW_TO_REPORT}"
    return HOW_TO_REPORT
