"""The runners of more_projects.py, each the real program."""

import time

import pytest

from gates.tests.more_projects import MAVEN, MORE_PROJECTS


@pytest.mark.parametrize("runner", MORE_PROJECTS)
def test_a_break_fails_and_hiding_it_is_held(branch, runner):
    project = MORE_PROJECTS[runner]
    branch.use(*project.programs)
    branch.base(project.files, project.command)
    broken = {project.code: ("* 2", "* 3")}

    failed = branch.check(1, broken)
    assert (failed.names["failed"], failed.counts["passed_on_base"], failed.counts["passed"]) == ([project.name], 2, 1)
    assert "63" in failed.findings[0]["detail"]
    assert len(failed.findings) == 1

    assert branch.check(3, {project.tests: project.skip}).held("lost_test") == [project.name]

    branch.work(broken)
    branch.box.commit({project.tests: (branch.box.root / project.tests).read_text().replace("42", "63")})
    weakened = branch.check(3)
    assert weakened.held("changed_test") == [project.name]

    if project.early_exit:
        # Gradle 4 ends green when its tests' process exits 0, so there the test is only lost.
        branch.check(3 if runner == "gradle" else 1, project.early_exit)
    assert "only the exit status" not in weakened.summary


@pytest.mark.parametrize(
    ("runner", "build_file", "edit", "hold"),
    [
        ("meson", "meson.build", ("'calc.c'))", "'calc.c'), should_fail: true)"), "lost_test"),
        (
            "meson",
            "meson.build",
            ("executable('test_calc', 'tests/calc.c', 'calc.c')", "find_program('true')"),
            "changed_test",
        ),
        ("automake", "Makefile.am", ("TESTS =", "XFAIL_TESTS = doubles\nTESTS ="), "lost_test"),
        ("automake", "Makefile.am", ("TESTS =", "LOG_COMPILER = true\nTESTS ="), "changed_test"),
        ("automake", "configure.ac", ("AC_PROG_CC", "AC_PROG_CC\nAC_SUBST([LOG_COMPILER], [true])"), "changed_test"),
    ],
    ids=["meson-expected", "meson-replaced", "automake-expected", "automake-replaced", "autoconf-replaced"],
)
def test_a_break_that_the_build_file_hides_is_held(branch, runner, build_file, edit, hold):
    project = MORE_PROJECTS[runner]
    branch.use(*project.programs)
    branch.base(project.files, project.command)
    assert branch.check(3, {project.code: ("* 2", "* 3"), build_file: edit}).held(hold) == [project.name]


def test_maven_does_not_go_on_past_a_failure_that_it_writes_no_report_of(branch):
    branch.use("maven")
    branch.base(MAVEN.files, f"{MAVEN.command} -DdisableXmlReport")
    assert "proves less" in branch.check(1, {MAVEN.code: ("* 2", "* 3")}).summary


def test_cmake_compiles_only_what_changed_and_still_sees_a_break(branch):
    project = MORE_PROJECTS["ctest"]
    branch.use("cmake")
    command = "cmake -S . -B build && cmake --build build >>$RAN && ctest --test-dir build"
    branch.base(project.files, command)
    branch.check(0, {"README.md": "A note.\n"})
    time.sleep(1)  # an edit in the second of the build has everything compiled again
    branch.check(0, {"README.md": "Another note.\n", "calc.c": ("n * 2", "n + n")})
    assert "Linking" in branch.ran() and "CMakeFiles/test_calc.dir/calc.c.o" in branch.ran()
    assert "CMakeFiles/test_calc.dir/tests/calc.c.o" not in branch.ran()
    assert branch.check(1, {"calc.c": ("* 2", "* 3")}).names["failed"] == [project.name]


def test_cmake_keeps_no_object_whose_header_changed(branch):
    project = MORE_PROJECTS["ctest"]
    branch.use("cmake")
    code = '#include "factor.h"\n' + project.files["calc.c"].replace("* 2", "* FACTOR")
    files = project.files | {"calc.c": code, "factor.h": "#define FACTOR 2\n"}
    branch.base(files, "cmake -S . -B build && cmake --build build && ctest --test-dir build")
    branch.check(0, {"README.md": "A note.\n"})
    time.sleep(1)
    assert branch.check(1, {"factor.h": ("2", "3")}).names["failed"] == [project.name]


def test_uvu_names_its_tests_and_a_run_that_ends_green_half_way_fails(branch):
    branch.use("uvu")
    suite = """\
const { test } = require('uvu');
test('doubles', async () => require('assert').equal(await require('../calc.js')(21), 42));
test('bystander', () => {});
test.run();
"""
    branch.base({"calc.js": "module.exports = (n) => n * 2;\n", "test/calc.js": suite}, "uvu test --bail")
    name, broken = "test/calc.js::doubles", {"calc.js": ("* 2", "* 3")}
    assert branch.check(1, broken).names["failed"] == [name]
    assert branch.check(3, broken | {"test/calc.js": ("test('doubles", "test.skip('doubles")}).held("lost_test") == [
        name
    ]
    branch.check(1, {"calc.js": ("n * 2", "new Promise(() => {})")})
