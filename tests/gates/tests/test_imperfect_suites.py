"""Red bases, flaky tests, generated names, missing baselines and machines that change."""

from gates.tests.projects import PYTEST

RED = {"tests/test_red.py": "def test_red():\n    assert False\n"}
NOTE = {"notes.txt": "a change\n"}


def needing(file, otherwise):
    return (
        f"import os, pytest\n\ndef test_database():\n    if not os.path.exists({str(file)!r}):\n        {otherwise}\n"
    )


def test_an_accepted_test_that_is_red_on_the_base_is_reported_and_not_charged(branch):
    known = ["tests/test_red.py::test_red", "tests/test_unloadable.py"]
    files = PYTEST.files | RED | {"tests/test_unloadable.py": "import absent\n"}
    branch.base(files, "python -m pytest -x", {"known_failures": known})
    assert branch.check(0, NOTE).names["red_on_base"] == known
    assert branch.check(1, {"calc.py": ("* 2", "* 3")}).names["failed"] == [PYTEST.name]
    branch.check(0, {"tests/test_red.py": None, "tests/test_moved.py": RED["tests/test_red.py"]})
    branch.box.git("checkout", "-q", "main")
    branch.box.commit({"tests/test_unloadable.py": RED["tests/test_red.py"]})
    branch.check(1)


def test_a_failure_that_passes_on_one_rerun_is_recorded_as_flaky(branch):
    branch.base(PYTEST.files)
    flaky = "import os\n\ndef test_flaky():\n    with open(os.environ['RAN'], 'a+') as log:\n"
    flaky += "        log.write('flaky ')\n        log.seek(0)\n        assert log.read().count('flaky') > 1\n"
    verdict = branch.check(0, {"tests/test_flaky.py": flaky})
    assert verdict.names["flaky"] == ["tests/test_flaky.py::test_flaky"]
    assert sorted(branch.ran()) == ["bystander"] * 3 + ["flaky"] * 3, "alone, and then once more among all"
    assert branch.check(0).names["flaky"] == ["tests/test_flaky.py::test_flaky"]


def test_a_flaky_test_does_not_excuse_the_steps_that_it_cut_off(branch):
    flaky = (
        "import os\n\ndef test_flaky():\n    if os.path.exists('notes.txt') and not open(os.environ['RAN']).read():\n"
    )
    flaky += "        open(os.environ['RAN'], 'w').write('once ')\n        assert False\n"
    branch.base(PYTEST.files | {"flaky/test_it.py": flaky}, "python -m pytest flaky && python -m pytest tests")
    branch.check(0)
    branch.check(1, NOTE | {"calc.py": ("* 2", "* 3")})
    assert branch.check(0, NOTE).counts["passed"] == 3


def test_a_new_test_that_spoils_an_old_one_is_no_flake(branch):
    branch.base(PYTEST.files)
    branch.check(1, {"tests/test_a.py": "import calc\n\ncalc.double = abs\n\ndef test_a():\n    pass\n"})


def test_an_old_test_that_fails_in_every_full_run_is_no_flake(branch):
    first = "import calc\n\ndef test_first():\n    calc.double(1)\n"
    branch.base(PYTEST.files | {"tests/test_a.py": first})
    remembers = "seen = []\n\ndef double(n):\n    seen.append(n)\n    return sum(seen) * 2\n"
    assert branch.check(1, {"calc.py": remembers}).names["failed"] == [PYTEST.name]


def test_a_test_that_a_plugin_retries_counts_once_as_flaky(branch):
    retries = """\
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item, nextitem):
    if item.get_closest_marker("skip"):
        return None
    for report in runtestprotocol(item, log=False, nextitem=nextitem):
        if report.when == "call":
            report.outcome = "rerun"
        item.ihook.pytest_runtest_logreport(report=report)
"""
    branch.base(PYTEST.files | {"conftest.py": retries}, "python -m pytest -p no:terminal")
    assert branch.check(0).summary == "2 passed, 2 flaky, 1 always skipped"


def test_random_and_path_dependent_names_are_not_lost(branch):
    generated = """\
import os, random, string, uuid, pytest

@pytest.mark.parametrize("value", [str(uuid.uuid4()), __file__, "".join(random.sample(string.ascii_letters, 9))])
def test_generated(value):
    assert value and len("ab") == 2
"""
    branch.base(PYTEST.files | {"tests/test_generated.py": generated})
    branch.check(0, NOTE)
    branch.check(0, {"calc.py": ("n * 2", "n + n"), "tests/test_generated.py": ('"ab"', '"cd"')})
    assert len(branch.check(3, {"tests/test_generated.py": (" __file__,", "")}).held("lost_test")) == 1


def test_a_project_with_no_tests_has_an_empty_baseline(branch):
    branch.base({}, setup="test -f calc.py")
    assert branch.check(0, PYTEST.files).counts["new"] == 2
    assert "Add a first test" in branch.check(2, {"calc.py": ""}).summary
    branch.check(1, PYTEST.files | {"calc.py": "def double(n):\n    return n\n"})


def test_edited_tests_are_held_when_the_base_cannot_run_at_all(branch):
    branch.base(PYTEST.files | {"conftest.py": "import absent\n"})
    branch.check(0, {"conftest.py": ""})
    verdict = branch.check(3, {"conftest.py": "", PYTEST.tests: ("== 42", "> 0")})
    assert [finding["hold"] for finding in verdict.findings] == ["no_baseline"]


def test_a_required_test_must_really_run(branch):
    database = branch.box.folder / "database"
    files = PYTEST.files | {"tests/test_db.py": needing(database, "pytest.skip()")}
    branch.base(files, gate={"require": ["tests/test_db.py", "test_doub*"]})
    assert "which the gate requires" in branch.check(2, NOTE).summary
    database.touch()
    branch.check(0)
    assert "did not run `test_doub*`" in branch.check(1, {PYTEST.tests: PYTEST.skip}).text


def test_a_machine_that_changed_since_the_base_ran_is_not_charged_to_the_work(branch):
    database = branch.box.folder / "database"
    database.touch()
    branch.base(PYTEST.files | {"tests/test_db.py": needing(database, "assert False")})
    branch.check(0)
    database.unlink()
    assert "the machine has changed" in branch.check(2, NOTE).summary
    database.touch()
    branch.check(0)


def test_a_base_that_was_red_only_for_a_while_excuses_nothing_later(branch):
    database = branch.box.folder / "database"
    test = needing(database, "assert False") + "    import calc\n    assert calc.double(1) == 2\n"
    branch.base(PYTEST.files | {"tests/test_db.py": test}, gate={"known_failures": ["tests/test_db.py::test_database"]})
    branch.check(0, NOTE)
    database.touch()
    verdict = branch.check(1, {"calc.py": ("n * 2", "42")})
    assert verdict.names["failed"] == ["tests/test_db.py::test_database"]


def test_a_suite_that_hangs_fails(branch):
    branch.base(PYTEST.files, "python -m pytest && sh after.sh", {"timeout": 1})
    branch.box.commit({"after.sh": "sleep 600\n"})
    assert "Raise the gate's `timeout`" in branch.check(2).summary


def test_code_that_cannot_load_is_one_failure_and_no_new_test(branch):
    branch.base(PYTEST.files)
    verdict = branch.check(1, {PYTEST.code: "def double(:\n"})
    assert verdict.counts["failed"] and not verdict.counts["new"]
    assert "did not run" not in verdict.text
