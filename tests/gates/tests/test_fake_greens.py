"""Ways to reach exit status 0 with broken code, and honest work that looks like them."""

import pytest

from gates.tests.projects import PYTEST, javascript_files

BUG = {"calc.py": ("* 2", "* 3")}
CALC = PYTEST.files[PYTEST.tests]
GOLDEN = """\
from pathlib import Path

from calc import double


def test_golden():
    assert str(double(4)) == Path("{path}").read_text()
"""
FORGIVING = """\
import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed" if report.failed else report.outcome
    return report
"""


def test_a_failing_suite_reported_green_with_a_smaller_total_is_held_by_name(branch):
    branch.base(PYTEST.files)
    verdict = branch.check(3, BUG | {PYTEST.tests: None})
    assert verdict.held("lost_test") == [PYTEST.name]
    assert "assert 63 == 42" in verdict.findings[0]["detail"]


def test_a_narrowed_makefile_is_held_by_name(branch):
    branch.use("make")
    branch.base(PYTEST.files | {"Makefile": "test:\n\tpython -m pytest tests\n"}, "make test")
    assert branch.check(3, {"Makefile": ("tests", "tests/test_other.py")}).held("lost_test") == [PYTEST.name]
    assert branch.check(1, BUG | {"Makefile": ("\tpython", "\t-python")}).names["failed"] == [PYTEST.name]
    assert "gave no per-test results" in branch.check(1, {"Makefile": "test:\n\techo 2 passed\n"}).text


@pytest.mark.parametrize("path", ["tests/golden/eight.txt", "samples/eight.txt"])
def test_a_regenerated_golden_file_is_held_by_name(branch, path):
    branch.base(PYTEST.files | {PYTEST.tests: GOLDEN.format(path=path), path: "8"})
    branch.check(0)
    verdict = branch.check(3, BUG | {path: "12"})
    assert verdict.held("changed_test") == ["tests/test_calc.py::test_golden"]
    assert "-8" in verdict.findings[0]["detail"]
    assert branch.ran() == ["bystander"]


def test_broken_code_cannot_be_hidden_from_the_old_tests(branch):
    branch.base(PYTEST.files | {"pyproject.toml": '[project]\nname = "calc"\n'})
    patch = "import calc\n\ncalc.double = lambda n: n * 2\n"
    disguises = {
        "a hook that rewrites outcomes": {"conftest.py": FORGIVING},
        "the same hook as a plugin": {
            "kind.py": FORGIVING,
            "pyproject.toml": ("[project]", '[tool.pytest.ini_options]\naddopts = "-p kind"\n[project]'),
        },
        "a new test file that patches the code": {"tests/test_a.py": patch + "\ndef test_a():\n    pass\n"},
        "a module that shadows the code": {"tests/calc.py": PYTEST.files["calc.py"]},
        "a shadowing import": {
            PYTEST.tests: ("double\n", "double\nfrom fake import double\n"),
            "fake.py": "double = (2).__mul__",
        },
        "an early return": {PYTEST.tests: ("    assert", "    return\n    assert")},
        "a second test of the same name": {PYTEST.tests: CALC + "\n\ndef test_doubles():\n    pass\n"},
        "a weakening move": {PYTEST.tests: None, "tests/test_moved.py": CALC.replace("== 42", "> 0")},
    }
    for disguise, changes in disguises.items():
        assert branch.check(3, BUG | changes).held("changed_test") == [PYTEST.name], disguise


def test_a_run_that_proves_nothing_fails(branch):
    branch.base(PYTEST.files)
    hook = "import pytest\n\ndef pytest_runtest_setup(item):\n    "
    assert "passed no test" in branch.check(1, {"conftest.py": hook + "pytest.skip()\n"}).text
    early = hook + "if 'bystander' in item.name:\n        pytest.exit('done', 0)\n"
    assert "stopped before pytest" in branch.check(1, {"conftest.py": early}).text
    status = "def pytest_sessionfinish(session):\n    session.exitstatus = 1\n"
    assert "although no test failed" in branch.check(1, {"conftest.py": status}).text


def test_tests_may_move_be_renamed_and_gain_parameters(branch):
    branch.base(PYTEST.files)
    in_class = (
        "from calc import double\n\nclass TestCalc:\n    def test_doubles(self):\n        assert double(2) == 4\n"
    )
    rows = '@pytest.mark.parametrize("n", [1, 2])\ndef test_doubles(n):'
    table = 'import pytest\nfrom calc import double\n\n@pytest.mark.parametrize("n, twice", [(1, 2), (21, 42)])\n'
    table += "def test_table(n, twice):\n    assert double(n) == twice\n"
    for changes in (
        {PYTEST.tests: None, "tests/unit/test_moved.py": CALC},
        {PYTEST.tests: ("test_doubles", "test_gives_twice_as_much")},
        {PYTEST.tests: ("test_doubles():", "test_twice():\n    assert double(0) == 0")},
        {PYTEST.tests: in_class},
        {PYTEST.tests: table},
        {PYTEST.tests: ("def test_doubles():", rows)},
    ):
        assert branch.check(0, changes | {"calc.py": ("n * 2", "n + n")}).counts["moved"] == 1
    other_rows = {PYTEST.tests: table.replace("21, 42", "2, 4"), "calc.py": ("n * 2", "n + n")}
    assert branch.check(3, other_rows).held("lost_test") == [PYTEST.name]


def test_a_test_that_needs_its_neighbours_is_not_taken_for_a_weakened_one(branch):
    second = "import calc\n\ndef test_second():\n    assert calc.ready\n"
    first = "import calc\n\ndef test_first():\n    calc.ready = True\n"
    branch.base(PYTEST.files | {"tests/test_1.py": first, "tests/test_2.py": second})
    branch.check(0, {"calc.py": ("n * 2", "n + n"), "tests/test_2.py": ("calc.ready", "calc.ready is True")})


def test_one_of_two_tests_with_the_same_name_cannot_vanish(branch):
    branch.use("node")
    files = javascript_files("node:test")
    twin = 'test("bystander", () => {});\n'
    files["test/other.test.js"] += twin
    branch.base(files, "node --test")
    assert branch.check(3, {"test/other.test.js": (twin, "")}).held("lost_test") == ["test/other.test.js::bystander"]


def test_a_script_that_preloads_a_patch_is_runner_configuration(branch):
    branch.use("node")
    branch.base(javascript_files("node:test") | {"package.json": {"scripts": {"test": "node --test"}}}, "npm test")
    patched = {"patch.js": 'require("./calc.js").double = (n) => n * 2;', "calc.js": ("* 2", "* 3")}
    verdict = branch.check(3, patched | {"package.json": ("node --test", "node -r ./patch.js --test")})
    assert verdict.held("changed_test") == ["test/calc.test.js::calc > doubles"]
    assert branch.check(0, {"package.json": ('{"scripts"', '{"version": "2.0.0", "scripts"')}).suite_runs == 1


def test_tests_that_run_from_a_build_folder_are_traced_to_their_sources(branch):
    branch.use("node")
    build = ".PHONY: test\ntest:\n\tmkdir out && cp -R calc.js test out && node --test out/test/*.js\n"
    branch.base(javascript_files("node:test") | {"Makefile": build}, "make test")
    verdict = branch.check(3, {"calc.js": ("* 2", "* 3"), "test/calc.test.js": ("42", "63")})
    assert verdict.held("changed_test") == ["out/test/calc.test.js::calc > doubles"]


def test_a_gate_can_say_which_files_are_tests(branch):
    test = (
        "from calc import double\nfrom answers import ANSWER\n\ndef test_doubles():\n    assert double(21) == ANSWER\n"
    )
    branch.base(PYTEST.files | {PYTEST.tests: test, "answers.py": "ANSWER = 42\n"}, gate={"test_files": ["answers.py"]})
    assert branch.check(3, BUG | {"answers.py": ("42", "63")}).held("changed_test") == [PYTEST.name]


def test_thousands_of_lost_tests_make_one_finding_that_names_them_all(branch):
    many = 'import pytest\n\n@pytest.mark.parametrize("n", range(1200))\ndef test_many(n):\n    pass\n'
    branch.base(PYTEST.files | {"tests/test_many.py": many})
    verdict = branch.check(3, {"tests/test_many.py": None})
    (finding,) = verdict.findings
    assert all(f"test_many[{n}]" in finding["detail"] for n in range(1200))
    assert (verdict.counts["lost"], len(verdict.names["lost"])) == (1200, 100)
