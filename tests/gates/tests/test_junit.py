"""JUnit files as each runner writes them, and the rules that serve those runners."""

from collections import Counter

import pytest

from harness.gates.tests import build_tools, junit
from harness.gates.tests.changes import blocks, build_files
from harness.gates.tests.moves import Moves


def read(root, cases, module="", files=()):
    for file in files:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).touch()
    report = root / "report.xml"
    report.write_text(f'<testsuite name="all">{cases}</testsuite>')
    found = junit.read(report, root, root / module, junit.class_finder(root, files))
    return [(case.file.removeprefix(f"{root}/"), case.name, case.outcome) for case in found]


def test_a_class_is_found_in_its_own_module_and_package(tmp_path):
    files = [f"{place}/CartTest.java" for place in ("a/src/test/shop", "b/src/test/old", "b/src/test/shop")]
    cases = """
        <testcase classname="shop.CartTest" name="adds()"/>
        <testcase classname="shop.CartTest$Empty" name="totals(int, String)[2]"><flakyFailure/></testcase>
        <testcase classname="shop.Generated" name="runs"/>"""
    assert read(tmp_path, cases, "b", files) == [
        (files[2], "CartTest > adds", "passed"),
        (files[2], "CartTest > Empty > totals[2]", "flaky"),
        ("", "shop.Generated > runs", "passed"),
    ]


def test_a_data_set_of_phpunit_is_a_case_and_a_risky_test_has_not_passed(tmp_path):
    case = '<testcase classname="Shop.CartTest" file="CartTest.php" name="{}">{}</testcase>'
    cases = case.format("testAdds with data set #0", "") + case.format("testIdle", '<error type="RiskyTestError"/>')
    assert read(tmp_path, cases, files=["CartTest.php"]) == [
        ("CartTest.php", "CartTest > testAdds[#0]", "passed"),
        ("CartTest.php", "CartTest > testIdle", "skipped"),
    ]


@pytest.mark.parametrize(
    ("reason", "outcome"), [("Unable to find executable", "failed"), ("SKIP_RETURN_CODE=77", "skipped")]
)
def test_a_test_that_ctest_could_not_start_has_failed(tmp_path, reason, outcome):
    case = f'<testcase name="adds" classname="adds" status="notrun"><skipped message="{reason}"/></testcase>'
    assert read(tmp_path, case) == [("", "adds", outcome)]


def test_maven_may_go_on_only_past_failures_that_its_reports_show():
    ignored = "[ERROR] There are test failures.\n"
    assert not build_tools.hid_a_failure(ignored, red_folders=1)
    assert build_tools.hid_a_failure(ignored, red_folders=0)
    assert build_tools.hid_a_failure(ignored * 2, red_folders=1)
    assert build_tools.hid_a_failure(ignored + "SurefireBooterForkException: The forked VM terminated", red_folders=1)


@pytest.mark.parametrize("name", ["Cart > test_000{}_adds", "{} - adds", "cart > #{} adds"])
def test_a_name_that_carries_the_run_order_is_not_a_lost_test(name):
    old, new = (("a.rb", name.format(place)) for place in (1, 2))
    assert Moves({"a.rb"}, str, str).by_name(Counter([old]), Counter([new])) == {old: new}


@pytest.mark.parametrize(
    ("path", "before", "test", "after"),
    [
        ("a.rb", "class A\n", "  def test_adds\n    if a\n      b\n    end\n\n  end", "\n  def other\n  end\nend\n"),
        ("a.rb", "describe A do\n", "  it 'test_adds' do\n    b\n  end", "\n  it('other') { c }\nend\n"),
        ("A.java", "class A {\n  ", '@Test\n  public void test_adds() { b("}"); }', "\n  void other() {}\n}\n"),
        ("A.php", "<?php class A {\n", "public function test_adds(): void\n{\n  b();\n}", "\n}\n"),
    ],
)
def test_the_source_of_a_test_is_found_by_its_name(path, before, test, after):
    assert blocks.source_of(path, before + test + after, "test_adds") == test


def test_cmake_builds_the_new_code_and_declares_the_old_tests():
    old = "add_library(calc a.c)\nif(BUILD_TESTING)\n  add_test(NAME adds\n    COMMAND check)\nendif()\n"
    code = old.replace("a.c", "a.c latest.c")
    new = code.replace("COMMAND check)\n", "COMMAND true)\n  add_executable(more tests/more.c)\n")
    assert build_files.blend("CMakeLists.txt", new, old) == code


def test_meson_builds_the_new_code_and_declares_the_old_tests():
    old = "calc = library('calc', 'a.c')  # :(\nif get_option('tests')\n  test('adds',\n    check)\nendif\n"
    code = old.replace("'a.c'", "'a.c', 'latest.c'")
    assert build_files.blend("meson.build", code.replace("check)", "find_program('true'))"), old) == code


def test_automake_builds_the_new_code_and_declares_the_old_tests():
    old = "SUBDIRS = . tests\ncalc_SOURCES = a.c\nTESTS = adds \\\n  halves\ncheck-local:\n\t./calc 1\n"
    code = old.replace("a.c", "a.c latest.c").replace(". tests", "lib . tests")
    new = code.replace("halves", "more").replace("./calc 1", "true") + "LOG_COMPILER = true\n"
    assert build_files.blend("Makefile.am", new, old) == code
