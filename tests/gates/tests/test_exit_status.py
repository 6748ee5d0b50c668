"""Commands that name no test, and those that name them only in JUnit files."""

import pytest

from gates.tests.tasks import planned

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
