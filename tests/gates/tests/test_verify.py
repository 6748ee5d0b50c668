"""A task's `verify` command, which proves nothing if the tests that it picks are none."""

import pytest

from gates.tests.projects import GO, PROJECTS, UNITTEST
from gates.tests.tasks import planned

WORK = {"notes.txt": "done\n"}
FILTERS = {
    "jest": "jest calc -t nope",
    "vitest": "vitest run calc -t nope",
    "node": "node --test --test-name-pattern=nope",
    "go": "go test -vet=off -run Nope .",
    "cargo": "cargo test --lib nope",
}


def verifying(branch, project, *commands, files=None):
    branch.use(*project.programs)
    tasks = {f"T{number}": {"verify": command} for number, command in enumerate(commands)}
    check = planned(branch, project.files | (files or {}), None, **tasks)
    return lambda number, expect, work=WORK: check(f"T{number}", expect, work)


@pytest.mark.parametrize("runner", FILTERS)
def test_verify_fails_when_its_filter_matches_no_test(branch, runner):
    assert "passed no test: its filter matches no test" in verifying(branch, PROJECTS[runner], FILTERS[runner])(0, 1)


def test_verify_fails_when_jest_is_content_with_no_test_file(branch):
    check = verifying(branch, PROJECTS["jest"], "jest --passWithNoTests nope", "jest --version")
    assert "passed no test" in check(0, 1)
    check(1, 0)


def test_a_go_test_whose_subtests_were_all_filtered_out_has_not_passed_but_a_benchmark_has(branch):
    more = """\
package calc

import "testing"

func TestTable(t *testing.T) { t.Run("row", func(t *testing.T) {}) }

func BenchmarkDouble(b *testing.B) { Double(1) }
"""
    check = verifying(
        branch,
        GO,
        "go test -vet=off -run TestTable/nope .",
        "go test -vet=off -run '^$' -bench Double -benchtime 1x .",
        "go test -vet=off -v -run TestTable/row . | grep -e '--- PASS: TestTable/row'",
        files={"more_test.go": more},
    )
    assert "passed no test" in check(0, 1)
    check(1, 0)
    check(2, 0)


def test_each_runner_that_verify_names_must_pass_a_test(branch):
    hit, miss = "python -m unittest -k doubles", "python -m unittest -k nope"
    check = verifying(
        branch,
        UNITTEST,
        f"{hit} && {miss}",
        "sh packages.sh",
        f"{hit} | wc -l",
        files={"packages.sh": f"{miss}\n{hit}\n"},
    )
    assert "passed no test" in check(0, 1)
    check(1, 0)
    broken = check(2, 1, {"calc.py": "double = abs\n"})
    assert "it exited 0, but 1 test failed" in broken


def test_a_verify_that_runs_no_test_runner_goes_by_its_exit_status_and_a_pass_is_kept(branch):
    check = verifying(branch, UNITTEST, 'python -c "import calc" && echo once >> "$RAN"', "grep triple calc.py")
    check(0, 0)
    check(0, 0, None)
    assert "exited 1" in check(1, 1)
    assert branch.ran() == ["once"]
