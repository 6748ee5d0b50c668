"""Commands that name no test, and those that name them only in JUnit files."""

import pytest

from gates.tests.tasks import planned
from harness.gates.tests import printed

CODE = {"calc.py": "import sys\n\nprint(int(sys.argv[1]) * 2)\n"}
TEST = 'set -e\n[ "$(python calc.py 21)" = 42 ]\n'
BROKEN = {"calc.py": ("* 2", "* 3")}
# Writes the result of one test, and exits as a runner does.
REPORT = """\
#!/bin/sh
if sh "tests/$1.sh"; then failure=; else failure='<failure/>'; fi
echo "<testsuite><testcase name='$1'>$failure</testcase></testsuite>" >"$2"
[ -z "$failure" ]
"""
TWO_SUITES = CODE | {"report": REPORT, "tests/red.sh": "false\n", "tests/doubles.sh": TEST}
ACCEPTED = {"junit": ["*.xml"], "known_failures": ["red"]}


def test_a_command_that_names_no_test_gates_by_its_exit_status_and_says_so(branch):
    branch.base(CODE | {"tests/all.sh": TEST}, "sh tests/all.sh")
    assert "proves less" in branch.check(0, {"README.md": "More.\n"}).summary
    assert "proves less" in branch.check(1, BROKEN).summary
    hidden = branch.check(3, BROKEN | {"tests/all.sh": ("set -e\n", "set -e\nexit 0\n")})
    assert hidden.held("changed_test") == ["tests/all.sh"]
    assert "The old tests fail on the new code" in hidden.findings[0]["detail"]


def test_a_command_that_exits_0_over_a_failure_or_half_way_does_not_pass(branch):
    tap = "echo 1..2\necho ok 1\nanswer=$(python calc.py 21) || exit 0\n"
    tap += '[ "$answer" = 42 ] && echo ok 2 || echo not ok 2\n'
    branch.base(CODE | {"tests/all.sh": tap}, "sh tests/all.sh")
    branch.check(0, {"README.md": "More.\n"})
    assert "its output reports a failure" in branch.check(1, BROKEN).text
    assert "do not match their plan" in branch.check(1, {"calc.py": "raise SystemExit(1)\n"}).text


def test_a_new_test_that_is_about_failures_reports_none(branch):
    branch.base({"tests/all.sh": "echo signs in\n"}, "sh tests/all.sh")
    branch.check(0, {"tests/all.sh": "echo signs in\necho attempt 2 failed\necho locks after 3 failed attempts\n"})


def test_a_run_that_counts_fewer_tests_is_held_and_one_that_counts_none_fails(branch):
    branch.base({"calc.py": "print('3 tests, 0 failures')\n"}, "python calc.py")
    assert branch.check(3, {"calc.py": ("3", "2")}).held("lost_test")
    assert "never finishes" in branch.check(1, {"calc.py": ""}).text


def test_a_deleted_test_that_does_not_look_like_one_hides_no_break(branch):
    files = CODE | {"cases/doubles": TEST, "cases/other": "true\n", "unused.py": ""}
    branch.base(files, "for case in cases/*; do sh $case || exit 1; done")
    branch.check(0, {"unused.py": None})
    assert branch.check(3, BROKEN | {"cases/doubles": None}).held("changed_test") == ["cases/doubles"]


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("1..2\n    1..1\n    ok 1 - inner\nok 1 - a\nnot ok 2 - b # TODO", {"passed": 2}),
        ("TAP version 13\nok 1 a\n", {"passed": 1, "unfinished": 1}),
        ("12 specs, 1 failure", {"ran": 12, "failed": 1}),
        ("Tests run: 5, Failures: 0, Time: 12", {"ran": 5}),
        ("\x1b[32mPASSED:\x1b[0m 7  FAILED: 2", {"passed": 7, "failed": 2}),
        ("3/4 tests passed in 0.25 s", {"passed": 3, "ran": 4}),
        ("3 Tests 1 Failures 0 Ignored\nThere were 2 failures:\n1 FAILED TEST", {"ran": 3, "failed": 4}),
        ("  ✓ reports a batch with 2 failures\n3 failed logins lock it\ngives up after 5 failures", {}),
        ("cc -O2 test.c\nTest #3 passed\n100% tests passed\ntook 0.31 tests", {}),
    ],
)
def test_counts_are_read_from_tap_and_summaries(output, counts):
    assert printed.counts(output) == counts


def test_a_feature_still_needs_its_named_test_and_a_failure_without_the_work(branch):
    criteria = [{"text": "It triples.", "test": "triples"}]
    check = planned(
        branch, CODE | {"tests/all.sh": TEST}, "sh tests/all.sh", T1={"kind": "feature", "criteria": criteria}
    )
    said = check("T1", 1, {"more.py": "print(63)\n"})
    assert "did not run" in said and "No new or changed test fails without the work" in said
    said = check("T1", 0, {"tests/all.sh": TEST + '[ "$(python more.py)" = 63 ] # triples\n'})
    assert "no result shows that it ran" in said


def test_verify_reads_the_junit_files_of_the_tests_gates(branch):
    idle = "echo '<testsuite/>' >a.xml"
    check = planned(branch, TWO_SUITES, "./report doubles a.xml", {"junit": ["*.xml"]}, T1={"verify": idle})
    assert "passed no test" in check("T1", 1, {"notes.txt": "done\n"})


def test_a_command_that_never_exits_0_is_a_set_up_error(branch):
    branch.base({}, "no-such-runner")
    assert "junit: [report.xml]" in branch.check(2, {"a.txt": "a"}).summary


@pytest.mark.parametrize(("changes", "status"), [({"README.md": "More.\n"}, 0), (BROKEN, 1)])
def test_an_accepted_red_test_in_a_junit_file_hides_no_later_part(branch, changes, status):
    branch.base(TWO_SUITES, "./report red a.xml && ./report doubles b.xml", ACCEPTED)
    assert branch.check(status, changes).names["failed"] == ["doubles"] * status


def test_a_part_that_overwrites_a_red_report_does_not_make_it_green(branch):
    files = TWO_SUITES | {"tests/green.sh": "true\n"}
    branch.base(files, "./report doubles a.xml && ./report green a.xml", {"junit": ["a.xml"]})
    assert "was overwritten" in branch.check(1, BROKEN).text


def test_an_accepted_red_test_of_bun_hides_no_later_part(branch):
    branch.use("node")
    test = 'import { test, expect } from "bun:test";\ntest("%s", () => expect(%s).toBe(42));\n'
    files = {"a.test.js": test % ("red", 1), "b.test.js": test % ("green", "21 * 2")}
    files["package.json"] = {"scripts": {"test": "bun test --bail a.test && bun test b.test"}}
    branch.base(files, "bun run test", {"known_failures": ["a.test.js::red"]})
    assert branch.check(1, {"b.test.js": ("* 2", "* 3")}).names["failed"] == ["b.test.js::green"]
