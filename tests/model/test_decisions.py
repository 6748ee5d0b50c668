"""What a person is asked, and how they can answer."""

import pytest

from harness.model import decisions
from harness.model.records import Amendment, Hold, HoldKind, Mission, Task, TaskState

COMMIT = "0123456789abcdef"


def held(kind, name="A", **fields):
    hold = Hold(kind=HoldKind(kind), back=TaskState.SUBMITTED)
    task = Task(id=name, mission="m1", title="", state=TaskState.HELD, reason="Why.", hold=hold, **fields)
    return decisions.of_held(task, "harness resume m1")


@pytest.mark.parametrize(
    ("kind", "round", "choices"),
    [
        ("decision", 1, ["Approve", "Send back", "Drop"]),
        ("decision", 0, ["Approve", "Drop"]),
        ("fault", 1, ["Once fixed", "Drop"]),
        ("checkout", 1, ["Once fixed", "Drop"]),
        ("merge", 1, ["Merge", "Drop"]),
        ("removed", 1, ["Merge again", "Count as merged", "Send back", "Drop"]),
    ],
)
def test_each_kind_of_hold_has_its_choices(kind, round, choices):
    assert list(held(kind, round=round).choices) == choices


def test_a_yes_names_the_work_that_it_is_about():
    decision = held("decision", commit=COMMIT)
    assert (decision.subject, decision.digest) == ("m1/A", COMMIT)
    assert decision.choices["Approve"] == "harness approve m1/A --at 01234567"
    failed = decisions.of_failed(Task(id="A", mission="m1", title="", commit=COMMIT), ["F1"])
    assert failed.choices["Waive F1"] == 'harness approve m1/A --at 01234567 --waive F1 --reason "why"'


def test_an_amendment_is_decided_by_its_own_hash():
    mission = Mission(id="m1", title="", target="main", created=0, hash="old", shown=False)
    assert (decisions.of_plan(mission).digest, decisions.of_plan(mission).shown) == ("old", False)
    mission.amendment = Amendment("new", [], [], [], [])
    assert decisions.of_plan(mission).digest == "new"


def test_tasks_that_one_command_frees_make_one_question():
    apart = [held("decision", "C"), held("decision", "D")]
    together, *rest = decisions.joined([held("fault", "A"), held("fault", "B"), *apart])
    assert together.question == "2 tasks are held (A, B). Why."
    assert together.choices == {"Once fixed": "harness resume m1"}
    assert rest == apart
