"""Tests that are rewritten: they hold nothing, and their earlier versions keep running."""

import pytest

from harness.gates.tests.changes.earlier_edits import only_adds_checks
from harness.gates.tests.changes.rewrites import lives_on
from support import missions

CODE = "def fee(days):\n    return min(days * 25, 1000)\n"
STRICT = "from fees import fee\n\ndef test_cap():\n    assert fee(90) == 1000\n"
LOOSE = "from fees import fee\n\ndef test_long_loans():\n    days = 90\n    assert fee(days) > 0\n"


def merge(box):
    box.git("checkout", "-q", "main")
    box.git("merge", "-q", "--no-ff", "-m", "Merge", "work")


def test_a_loosened_test_holds_the_work_that_betrays_it_until_that_merges(branch):
    branch.base({"fees.py": CODE, "test_fees.py": STRICT})
    assert branch.check(0, {"test_fees.py": LOOSE}).counts["lost"] == 0
    merge(branch.box)
    verdict = branch.check(3, {"fees.py": ("1000", "2000")})
    assert verdict.held("changed_test") == ["test_fees.py::test_cap"]
    assert "assert 2000 == 1000" in verdict.findings[0]["detail"]
    merge(branch.box)
    branch.check(0, {"fees.py": ("2000", "3000")})


def test_what_the_team_edited_before_a_local_set_up_holds_nothing(branch):
    box = branch.box
    box.commit({"fees.py": CODE, "test_fees.py": STRICT, ".gitignore": "__pycache__\n"})
    box.commit({"test_fees.py": LOOSE})
    box.harness("init", "--local", "--yes")
    branch.check(0, {"fees.py": ("1000", "2000")})


def test_a_plan_lets_an_earlier_version_go(box):
    worker = "sed -i s/1000/2000/ fees.py && git commit -qam 'Raise the cap'"
    gates = {"tests": {"tests": "python -m pytest -q"}}
    missions.set_up(box, worker, None, gates, {"fees.py": CODE, "test_fees.py": STRICT})
    box.commit({"test_fees.py": LOOSE})
    missions.plan(box, missions.task("T1", changes_tests=["test_cap"]))
    box.harness("run")
    assert "2000" in box.git("show", "main:fees.py")
    assert "T1 declared it" in box.harness("status", "T1").out


@pytest.mark.parametrize(
    ("heirs", "with_the_same_code", "with_other_code"),
    [
        ('it("b", () => { const all = ["x", "y"]; expect(join(all)).toBe("x-y") })', True, True),
        ('for (const [a, b] of [[["x", "y"], "x-y"]]) it(b, () => assert.equal(join(a), b))', True, True),
        ('it("b", () => expect(join([])).toBe(""))', True, False),
        ('it("b", () => expect(split("z")).toBe(1))', False, False),
        ('// expect(join(["x", "y"])).toBe("x-y")', False, False),
    ],
)
def test_a_test_lives_on_only_in_tests_of_the_same_thing(heirs, with_the_same_code, with_other_code):
    old = "it('joins', () => expect(join(['x', 'y'])).toBe('x-y'))"
    assert lives_on("joins", old, heirs, same_code=True) == with_the_same_code
    assert lives_on("joins", old, heirs, same_code=False) == with_other_code


def test_a_test_that_only_gained_checks_needs_no_earlier_version():
    assert only_adds_checks(STRICT, STRICT + "    # Free at first.\n    assert fee(0) == 0\n")
    assert only_adds_checks(STRICT, STRICT.replace("(90)", "(\n        90,\n    )"))
    assert not only_adds_checks(STRICT, STRICT.replace("==", ">="))
    assert not only_adds_checks(STRICT, STRICT.replace("    assert", "    return\n    assert"))
