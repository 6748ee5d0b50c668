"""What a task's plan promises of its tests, through a real mission."""

import pytest

from gates.tests.projects import CARGO, PYTEST
from gates.tests.tasks import GATES, mission

TRIPLE = {"calc.py": PYTEST.files["calc.py"] + "\n\ndef triple(n):\n    return n * 3\n"}
SHOWS_IT = {"tests/test_triple.py": "import calc\n\ndef test_triples():\n    assert calc.triple(2) == 6\n"}
SHOWS_NOTHING = {"tests/test_triple.py": "import calc\n\ndef test_triples():\n    assert calc.double(3) == 6\n"}


def test_a_feature_lands_with_its_named_test_and_the_door_answers_from_the_cache(branch):
    criteria = [{"text": "It triples.", "test": "test_triples"}]
    state, _ = mission(branch, TRIPLE | SHOWS_IT, criteria=criteria)
    assert state == "merged"
    assert branch.ran() == ["bystander"] * 2, "once on the base and once on the work"


def test_a_feature_needs_a_test_that_fails_on_the_base(branch):
    state, said = mission(branch, TRIPLE | SHOWS_NOTHING)
    assert state == "failed"
    assert "No new or changed test fails without the work" in said


def test_a_refactor_needs_no_failing_test(branch):
    assert mission(branch, TRIPLE, kind="refactor")[0] == "merged"


@pytest.mark.parametrize(("name", "fate"), [("test_absent", "did not run"), ("test_later", "was skipped")])
def test_a_criterions_test_must_appear_by_name_and_pass(branch, name, fate):
    state, said = mission(branch, TRIPLE | SHOWS_IT, criteria=[{"text": "It works.", "test": name}])
    assert state == "failed"
    assert f"`{name}`, which a criterion names, {fate}" in said


def test_one_of_several_gates_can_keep_the_promises(branch):
    gates = GATES | {"other": {"tests": "python -m pytest -q tests/test_other.py"}}
    criteria = [{"text": "It triples.", "test": "test_triples"}]
    assert mission(branch, TRIPLE | SHOWS_IT, gates=gates, criteria=criteria)[0] == "merged"


def test_the_first_task_of_a_project_can_bring_its_tests(branch):
    assert mission(branch, {"calc.py": "def triple(n):\n    return n * 3\n"} | SHOWS_IT, files={})[0] == "merged"


def test_a_new_test_beside_its_code_can_be_the_one_that_fails_first(branch):
    branch.use("cargo")
    fixed = CARGO.files[CARGO.code].replace("n * 2", "n.saturating_mul(2)")
    fixed = fixed.replace("*;\n", "*;\n\n    #[test]\n    fn saturates() {\n        double(i32::MAX);\n    }\n")
    gates = {"tests": {"tests": CARGO.command}}
    assert mission(branch, {CARGO.code: fixed}, gates=gates, files=CARGO.files, kind="fix")[0] == "merged"


@pytest.mark.parametrize("how", ["changed", "lost"])
@pytest.mark.parametrize(("declared", "state"), [("test_doubles", "merged"), ("test_bystander", "held")])
def test_a_test_that_passed_still_passes_unless_the_plan_declared_the_change(branch, how, declared, state):
    test = PYTEST.files[PYTEST.tests].replace("42", "63")
    work = {"calc.py": "def double(n):\n    return n * 3\n", PYTEST.tests: test}
    if how == "lost":
        work[PYTEST.tests] = test.replace("test_doubles", "test_triples")
    assert mission(branch, work, changes_tests=[declared])[0] == state


def test_the_promised_test_is_the_one_cited_as_failing_without_the_work(branch):
    other = {"tests/test_another.py": SHOWS_IT["tests/test_triple.py"].replace("test_triples", "test_another")}
    mission(branch, TRIPLE | SHOWS_IT | other, criteria=[{"text": "It triples.", "test": "test_triples"}])
    assert "test_triples fails without the work" in branch.box.harness("status", "T1").out
