"""A loop whose workers cannot succeed spends no more attempts than it takes to see that."""

import pytest

from harness.gates.tests import verify
from support import missions
from workflows.loops import audit

WORKER = f"mkdir -p src && date +%N > src/state && {missions.COMMIT}"


def start(box, worker, command="false", **options):
    audit.set_up(box, worker=worker, budgets={"repairs": 3}, **options)
    audit.freeze(box, shape="verifier", budgets={"rounds": 4}, acceptance=[{"text": "It passes", "run": command}])
    missions.plan(box, missions.task("fix"), loop="tidy")


def test_workers_who_give_up_stall_the_task_once_one_adds_nothing(box):
    commits_twice = f'test "$HARNESS_ATTEMPT" -gt 2 || {{ {WORKER}; }}; echo "No way, $HARNESS_ATTEMPT"; exit 1'
    start(box, commits_twice)
    box.harness("run", expect=1)
    assert "stalled, 0 of 1 merged" in box.harness("status").out
    assert missions.attempts(box)["fix"] == 3


def test_a_missing_acceptance_program_spends_no_repair_and_the_work_merges_once_it_is_there(box):
    tools = box.folder / "tools"
    start(box, WORKER, f"PATH={tools}:$PATH; absent-linter src")
    assert "a clean checkout lacks `absent-linter`" in " ".join(box.harness("run", expect=3).text.split())
    assert (missions.states(box)["fix"], missions.attempts(box)["fix"]) == ("held", 1)
    tools.mkdir()
    (tools / "absent-linter").write_text("#!/bin/sh\n")
    (tools / "absent-linter").chmod(0o755)
    box.person("approve", "fix")
    box.harness("run")
    assert (missions.states(box)["fix"], missions.attempts(box)["fix"]) == ("merged", 1)


def test_a_script_that_the_work_should_have_added_is_the_workers_fault(box):
    start(box, WORKER, "src/check")
    box.harness("run", expect=1)
    assert missions.states(box)["fix"] == "failed"


def test_a_workers_brief_lists_the_acceptance_command_among_those_that_it_may_run(box):
    start(box, "true", "ruff check src")
    box.commit({".harness/config.yaml": "version: 1\ngates: {lint: {run: 'true'}}\napprovals: {plan: auto}\n"})
    assert "with any arguments: `true`, `ruff check src`" in box.harness("claim", "fix").out


@pytest.mark.parametrize(
    ("output", "program"),
    [
        ("sh: 1: ruff: not found\n", "ruff"),
        ("/bin/sh: line 1: ruff: command not found", "ruff"),
        ("sh: .venv/bin/ruff: No such file or directory\n", ".venv/bin/ruff"),
        ("env: \u2018node\u2019: No such file or directory\n", "node"),
        ("> eslint .\nsh: 1: eslint: not found\nnpm error code 127\n", "eslint"),
        ("The page was not found\n", ""),
    ],
)
def test_the_missing_program_is_read_from_what_the_shell_said(output, program):
    assert verify.missing_program(output) == program
