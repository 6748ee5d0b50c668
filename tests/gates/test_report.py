"""Findings as text."""

from harness.gates.report import Finding, Report, render
from harness.gates.tests.findings import failures


def test_a_long_finding_leaves_room_for_those_after_it():
    details = ["start " + "x" * 9000 + " end", "short", "y" * 9000 + " last"]
    findings = tuple(Finding("P0", f"number {n}", detail=detail) for n, detail in enumerate(details))
    text = render([Report("tests", findings=findings)], room=3000)
    assert len(text) < 3100
    assert all(word in text for word in ("start", " end", "short", "number 2", " last"))


def test_the_many_cases_of_one_failing_test_do_not_hide_another():
    tests = [*(("t.py", f"test_a[{n}]") for n in range(30)), ("t.py", "test_z")]
    found = failures(tests, lambda test: "traceback")
    assert [finding.test for finding in found if finding.detail == "traceback"] == [
        "t.py::test_a[0]",
        "t.py::test_a[10]",
        "t.py::test_z",
    ]


def test_a_finding_names_its_file_once_and_keeps_no_terminal_codes():
    assert Finding("P0", "a.rs::one \x1b(B\x1b[mfails", "a.rs").describe().split(" ", 2)[2] == "a.rs::one fails"
    assert Finding("P0", "It leaks", "a.rs").describe().split(" ", 2)[2] == "a.rs It leaks"
