"""A task's `verify` command. It must exit 0, and if it starts a test runner, that must pass a test."""

from __future__ import annotations

import re
import shlex
from dataclasses import replace

from harness.config.settings import Gate
from harness.gates import cache, command
from harness.gates.report import Finding, Report
from harness.gates.tests import recording
from harness.gates.tests.findings import listing
from harness.gates.tests.results import Run
from harness.gates.tests.suite import Suite
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system.text import count, one_line
from harness.workspaces.provision import SetupFailed

_STARTS_A_RUNNER = re.compile(
    r"\b(?:(?:go|cargo|bun|npm|pnpm|yarn|make)(?: run)? test|cargo nextest|pytest|unittest|jest|vitest|node .*--test"
    r"|mocha|ava|tape|uvu|playwright test|rspec|(?:rake|rails) test|phpunit|ctest|meson test)"
    r"(?![\w.-])"
)
NOT_FOUND = 127  # the shell's exit status
# As dash, bash and env say it.
_MISSING = re.compile(
    r": ['\u2018]?([\w./+@-]+)['\u2019]?: (?:(?:command )?not found|No such file or directory)$", re.M
)


def run(work: Work, gate: Gate) -> Report:
    key = cache.key(work.repo, work.config, work.head, "verify", recording.version(), gate.run)
    with cache.turn(work.repo, key):
        if command.passed_before(work, gate, key):
            return Report(gate.name, details={"cached": True})
        return _judge(work, gate, key)


def _judge(work: Work, gate: Gate, key: str) -> Report:
    line = gate.run

    def execute(junit: list[str] | None = None) -> Run:
        return Suite(work, Gate(gate.name, "verify", tests=line, junit=junit)).execute(work.head)

    reports = [pattern for each in work.config.tests_gates for pattern in each.junit or ()]
    ran = last = execute(reports or None)
    idle = _is_idle(line, ran)
    if ran.status and not (ran.timed_out or ran.failed or idle):
        # Recording changes what a runner prints, which the command may read. An empty `junit` leaves runners alone.
        last = execute(junit=[])
    if last.timed_out or (last.status and (ran.failed or not idle)):
        summary, detail = command.ending(gate, last.status, last.timed_out), last.output
    elif idle:
        summary, detail = _why_idle(ran)
    else:
        cache.save(work.repo, key, {"seconds": last.seconds})
        return Report(gate.name)
    finding = Finding(Severity.P0, f"`{one_line(line)}` {summary}", detail=detail)
    program = missing_program(last.output) if last.status == NOT_FOUND else ""
    if program and _is_for_setup(work, gate, program):
        cause = f"a clean checkout lacks `{program}`, with or without this work. Have `setup` install it."
        advice = "Unless providing it is the task, submit the work as it is. That spends no repair, and asks a person."
        return Report(gate.name, cause, (replace(finding, detail=f"{detail.rstrip()}\n{advice}"),), "error")
    return Report(gate.name, findings=(finding,))


def missing_program(output: str) -> str:
    """The last program that the shell could not find, if it named one."""
    names: list[str] = _MISSING.findall(output)
    return names[-1] if names else ""


def _is_for_setup(work: Work, gate: Gate, program: str) -> bool:
    """Whether a missing program is no fault of the work's, which could neither have added it nor has removed it."""
    if "/" in program and work.repo.attempt("check-ignore", "--quiet", "--", program).returncode == 1:
        return False  # a file that a commit can hold
    if work.repo.git("diff", "--name-only", f"-S{program.rpartition('/')[2]}", work.base, work.head):
        return False  # the work tries to provide it, or is what calls it
    try:
        return bool(command.failure_on(work, replace(gate, run=f"command -v {shlex.quote(program)}"), work.base))
    except SetupFailed:
        return False


def _is_idle(line: str, ran: Run) -> bool:
    """Whether the command proved nothing: a runner that it names passed no test, or none of many packages did."""
    spelt_out = sum(bool(_STARTS_A_RUNNER.search(part)) for part in re.split(r"&&|;|\n", line))
    return bool(ran.passes) and not (all if len(ran.passes) <= spelt_out else any)(ran.passes)


def _why_idle(ran: Run) -> tuple[str, str]:
    runners = " or ".join(ran.runners)
    summary = "has a part that passed no test" if ran.passed else "passed no test"
    if ran.failed:
        return f"{summary}: it exited 0, but {count(ran.failed.total(), 'test')} failed", listing(ran.failed, 20)
    if ran.unfinished or ran.status not in (0, 1, 5):  # those of bun and Python for an empty selection
        return f"{summary}: {runners} stopped early", ran.output
    cause = "its filter matches no test, or only tests that are skipped"
    fix = f"Give the task's tests the names and files that the command asks {runners} for, and let them run."
    return f"{summary}: {cause}", f"{fix}\n{ran.output}"
