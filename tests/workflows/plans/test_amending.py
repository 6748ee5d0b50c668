"""A plan can change while its mission runs: merged work stays, and the change needs approval."""

import pytest
import yaml

from support import missions as m
from support.missions import task
from workflows.plans.terms import answers, left, report, set_up


def amend(box, *tasks, expect=0, **fields):
    plan = yaml.safe_dump({"title": "Test", "tasks": list(tasks), **fields})
    return box.harness("plan", "-", "--amend", "m1", stdin=plan, expect=expect)


@pytest.fixture
def under_way(box):
    """T1 has merged, and T2, T3 and T4 are ready."""
    set_up(box, approvals={})
    m.plan(box, task("T1"), task("T2"), task("T3"), task("T4"))
    box.person("approve")
    m.build(box, "T1")
    m.until(lambda: box.harness("step") and m.states(box)["T1"] == "merged")


def test_what_would_change_waits_for_approval_and_the_rest_goes_on(box, under_way):
    shown = amend(box, task("T1"), task("T2", criteria=["It sings."]), task("T4"), task("T5", "T1", "T2")).out
    assert shown.index("Added:") < shown.index("T5") < shown.index("It sings.") < shown.index("T3")
    assert "An amendment to m1 needs approval" in box.harness("run", expect=3).text
    assert m.states(box) == {"T1": "merged", "T2": "ready", "T3": "ready", "T4": "merged"}
    box.harness("approve", expect=1)
    box.person("approve")
    box.harness("run")
    assert m.states(box) == {"T1": "merged", "T2": "merged", "T3": "dropped", "T4": "merged", "T5": "merged"}
    assert "It sings." in left(box, "told-T2")
    m.assert_tidy(box)


def test_a_merged_task_cannot_change_and_an_amendment_can_be_dropped(box, under_way):
    assert "T1 has merged" in amend(box, task("T1", title="Other"), task("T2"), expect=1).text
    assert "T1 has merged" in amend(box, task("T2"), expect=1).text
    exported = box.harness("plan", "--export", "yaml").out
    amend(box, task("T1"))
    box.person("approve", "m1", "--drop")
    assert "It is approved" in box.harness("plan", "-", "--amend", "m1", stdin=exported).out
    assert [action["task"] for action in m.actions(box)] == ["T2", "T3", "T4"]


def test_a_changed_task_keeps_its_commits_and_loses_its_verdicts(box):
    blocks = "echo 'findings: [{severity: P1, file: kept.txt, line: 1, summary: It does not sing.}]'"
    reviewer = f"{m.APPROVE}; if grep -q 'It sings'; then {blocks}; fi"
    m.set_up(
        box, reviewer=reviewer, budgets={"repairs": 0}, gates={"late": {"run": "! test -e kept.txt", "only": "door"}}
    )
    m.plan(box)
    m.build(box, "T1", {"kept.txt": "work\n"})
    box.harness("run", expect=1)
    amend(box, task("T1", criteria=["It sings."]))
    workspace = m.claim(box, "T1")
    box.harness("submit", "T1", cwd=workspace)
    box.harness("run", expect=1)
    assert "review failed" in m.status(box)["tasks"][0]["reason"]


def test_a_contract_added_on_the_way_holds_the_rest_back_for_the_evaluator(box, under_way):
    answers(box, report(unsure=["1"]))
    contract = str(box.folder / "CONTRACT.md")
    assert "2. It counts." in amend(box, task("T1"), task("T2"), contract=contract).out
    box.person("approve")
    box.harness("run", expect=3)
    assert m.states(box)["delivery"] == "held"
    assert "T2.txt" not in m.on_main(box)
