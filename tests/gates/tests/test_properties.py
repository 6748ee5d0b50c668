"""Rules that hold for any results."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.gates.tests import findings
from harness.gates.tests.changes.shared_files import blend
from harness.gates.tests.compare import compare
from harness.gates.tests.moves import Moves
from harness.gates.tests.names import named
from harness.gates.tests.results import Case, Run, label

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)
files = st.sampled_from(["a.py", "b.py", "c.test.js", "d_test.go", ""])
titles = st.sampled_from(["one", "two", "one[1]", "one[2]", "A::one", "a > b", "one/x", "id 1234567"])
cases = st.builds(Case, files, titles, st.sampled_from(["passed", "failed", "skipped"]))
runs = st.lists(cases, max_size=12).map(Run.of)


def compared(before, after, changed=()):
    return compare(before, after, Moves(changed, lambda _: "", lambda _: ""))


@seeded
@given(runs, runs, st.sets(files))
def test_fewer_passing_tests_never_go_unnoticed(before, after, changed):
    change = compared(before, after, changed)
    noticed = (change.gone + change.skipped).total() + (after.failed).total()
    assert noticed >= before.passed.total() - after.passed.total()
    assert change.broken.total() >= after.failed.total() - before.failed.total()


@seeded
@given(runs)
def test_a_run_survives_the_cache_and_does_not_differ_from_itself(run):
    stored = Run.from_json(json.loads(json.dumps(run.to_json())))
    change = compared(run, stored)
    assert stored == run
    assert not (change.broken or change.gone or change.skipped or change.new or change.moved)


@seeded
@given(st.integers(0, 200), st.integers(1, 60))
def test_folding_hides_no_test(number, spread):
    tests = [(f"file{n % spread}.py", f"test_{n}_") for n in range(number)]
    found = findings.holds(tests, "lost_test", "is lost", lambda _: "", {})
    text = "\n".join(finding.summary + finding.detail for finding in found)
    assert len({finding.id for finding in found}) == len(found) <= findings.MAX_SINGLE
    assert all(label(test) in text for test in tests)


PIECES = ["#[cfg(test)]\n", "#[test]\n", "mod t {\n", "fn a() {", "}\n", '"', "/// ```\n", "def test_a():\n", "    x\n"]
PIECES += ["class TestA:\n", '"""\n>>> 1\n"""\n', 'it("a", () => {\n', "});\n", "[tool.pytest]\n", "\r", "\ufeff", "é"]


@seeded
@given(st.sampled_from(["a.rs", "a.py", "a.js", "pyproject.toml", "package.json"]), st.lists(st.sampled_from(PIECES)))
def test_a_file_blended_with_itself_is_unchanged(path, pieces):
    text = "".join(pieces)
    assert blend(path, text, text, "") == text


PYTHON = ("tests/test_cart.py", "TestCart::test_total[a-1]")
SCRIPT = ("web/cart.test.ts", "cart > adds an item")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        *((p, [PYTHON]) for p in ["test_total", "test_total[a-1]", "TestCart", "tests.test_cart.TestCart.test_total"]),
        *((p, [PYTHON]) for p in ["tests/test_cart.py", "tests/", "test_tot*", label(PYTHON)]),
        *((p, [SCRIPT]) for p in ["adds an item", "cart adds an item", "web/**", label(SCRIPT)]),
        *((p, []) for p in ["test_tot", "total", "an item", "test_total[a-2]", "other.py::test_total"]),
    ],
)
def test_a_pattern_names_whole_parts_of_a_name(pattern, expected):
    assert named(pattern, [PYTHON, SCRIPT]) == expected
