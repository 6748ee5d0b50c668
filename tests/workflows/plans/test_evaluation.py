"""A mission with a contract or a rubric reaches main only once the evaluator has passed it."""

import json
import re

import pytest

from support import missions as m
from support.missions import task
from support.repos import write_tree
from workflows.plans.terms import WORKER, answers, left, report, set_up


def test_failures_become_fix_tasks_in_priority_order_and_main_waits(box):
    set_up(box, f'harness note "$HARNESS_TASK" "my reasoning"; git ls-tree --name-only main >> "$OUT/main"; {WORKER}')
    problems = [
        {"severity": "P2", "summary": "A matter of taste."},
        {"severity": "P1", "summary": "It miscounts.", "affects": ["2"]},
        {"severity": "P1", "summary": "Outside what was agreed."},
    ]
    answers(box, report(fail=["2"], problems=problems, quality=2, function=3), report(quality=3, function=4))
    m.plan(box, task("T1", covers=[2, 1], criteria=["It is quick."]), contract="CONTRACT.md", rubric="rubric.yaml")
    write_tree(box.folder, {"CONTRACT.md": "## Criteria\n1. Anything goes.\n"})
    box.harness("run")
    titles = {each["id"]: each["title"] for each in m.status(box)["tasks"]}
    assert [titles[name] for name in left(box, "built").split()[1:]] == [
        "It miscounts.",
        "function scored 3, and needs 4",
        "quality scored 2, and needs 3",
    ]
    assert "T1.txt" not in left(box, "main")
    assert {"T1.txt", "fix3.txt"} <= m.on_main(box)
    assert "fix3.txt" in left(box, "saw2")
    assert "T1.1. It is quick.\n2. It counts.\n1. It greets." in left(box, "told-T1")
    assert "Saw 2." in left(box, "told-fix1")
    assert "Kind: fix" in left(box, "told-fix1") and "Kind: chore" in left(box, "told-fix2")
    brief = left(box, "brief2")
    assert "It greets." in brief
    assert "It miscounts." in brief
    assert "Anything goes" not in brief
    assert "my reasoning" not in brief
    m.assert_tidy(box)


def test_after_three_rounds_a_person_decides(box):
    set_up(box)
    answers(box, *[report(fail=["1"])] * 4)
    m.plan(box, contract="CONTRACT.md")
    assert "No round is left" in box.harness("run", expect=3).text
    assert (len(left(box, "calls")), left(box, "built").split()) == (3, ["T1", "fix1", "fix2"])
    box.person("approve", "delivery", "--repairs", "1")
    box.harness("run", expect=3)
    assert len(left(box, "calls")) == 4
    assert "T1.txt" not in m.on_main(box)
    box.person("approve", "delivery")
    box.harness("run")
    assert "fix3.txt" in m.on_main(box)


def test_what_cannot_be_verified_waits_for_a_person_and_has_no_way_round(box):
    set_up(box)
    answers(box, report(unsure=["2"]))
    write_tree(box.folder, {"spec.md": "## Open questions\n- In which language?\n"})
    planned = json.dumps({"title": "Test", "contract": str(box.folder / "CONTRACT.md"), "tasks": [task("T1")]})
    said = box.harness("plan", "-", stdin=planned).out
    assert "spec.md has 1 open question" in said and "In which language?" in said
    assert "Criterion 2 could not be verified" in box.harness("run", expect=3).text
    without_contract = json.dumps({"title": "Test", "tasks": [task("T1")]})
    assert "The contract is removed" in box.harness("plan", "-", "--amend", "m1", stdin=without_contract).out
    box.harness("run", expect=3)
    box.git("switch", "-qc", "copy", m.status(box)["mission"]["target"])
    assert "has to pass its evaluator" in box.harness("merge", expect=1).err
    assert "T1.txt" not in m.on_main(box)


def test_later_tasks_wait_behind_a_milestone(box):
    set_up(box)
    answers(box, report(["1"], fail=["1"]), report(["1"]), report())
    milestone = {"id": "M1", "title": "It greets", "needs": ["T1"]}
    m.plan(box, task("T1", covers=[1]), task("T2", "M1", covers=[2]), contract="CONTRACT.md", milestones=[milestone])
    box.harness("run")
    assert left(box, "built").split() == ["T1", "fix1", "T2"]
    assert "T1.txt" in left(box, "brief1") and "still to be built" in left(box, "brief1")
    page = box.harness("report", "--html", "-").out
    assert "into <code>main</code>" in page and "3 of 3" in page and "Repair what stops it" not in page
    assert "3 of 3 merged" in box.harness("status").out
    m.assert_tidy(box)


def test_a_milestone_after_the_last_task_excuses_nothing_as_unbuilt(box):
    set_up(box)
    answers(box, report(["1", "2"]), report())
    milestone = {"id": "M1", "title": "It greets", "needs": ["T1"]}
    m.plan(box, task("T1", covers=[1, 2]), contract="CONTRACT.md", milestones=[milestone])
    box.harness("run")
    brief = left(box, "brief1")
    assert "Evaluate m1/M1" in brief and "still to be built" not in brief


def test_a_repair_of_the_delivery_is_evaluated_and_fixed_in_place(box):
    set_up(box, f"git checkout -q --ours . ; {WORKER}")
    answers(box, report(), report(fail=["1"]), report())
    m.plan(box, contract="CONTRACT.md")
    m.build(box, "T1")
    box.harness("step")
    assert m.states(box)["delivery"] == "in_review"
    box.commit({"T1.txt": "main's own\n"})
    box.harness("run")
    assert len(left(box, "calls")) == 3
    assert "Criterion 1 fails" in left(box, "told-delivery")
    assert (box.root / "delivery.txt").read_text() == "2\n"


@pytest.mark.parametrize(
    ("answer", "refusal"),
    [
        (report(["1", "wired"], quality=5, function=5), "leaves out: 2"),
        (report(quality=5), "leaves out: function"),
        (report(["1", "2", "3", "wired"], quality=5, function=5), "no '3'"),
        (report(problems=[{"severity": "P0", "summary": "Bad.", "affects": 1}], quality=5, function=5), "not marked"),
    ],
)
def test_a_report_with_a_gap_or_a_contradiction_is_refused(box, answer, refusal):
    set_up(box)
    answers(box, *[answer] * 3)
    assert refusal in box.harness("evaluate", box.folder, expect=3).text


def test_a_checkout_is_evaluated_alone_and_nothing_merges(box):
    set_up(box)
    box.write({"draft.txt": "uncommitted\n"})
    before = box.git("rev-parse", "main")
    answers(box, report(quality=2, function=5), report(quality=3, function=5))
    said = box.harness("evaluate", box.folder, expect=1).out
    assert "quality scored 2, and needs 3" in said
    assert "weighted 4.70" in said
    assert "pass          2. It counts.\n              Saw 2." in said
    assert "draft.txt" in left(box, "saw1")
    box.harness("evaluate", box.folder / "rubric.yaml", box.folder / "CONTRACT.md")
    assert box.git("rev-parse", "main") == before
    assert m.actions(box) == []
    (box.root / "draft.txt").unlink()
    m.assert_tidy(box)


def test_a_waiver_passes_an_evaluation_and_still_no_gate_runs(box):
    set_up(box, gates={"lint": {"run": 'touch "$OUT/linted"; false'}})
    box.write({"draft.txt": "uncommitted\n"})
    answers(box, report(fail=["1"]))
    said = box.harness("evaluate", box.folder / "CONTRACT.md", expect=1).out
    finding = re.search(r"P1 (F\w+)", said)[1]
    box.person("approve", "m1/evaluation", "--waive", finding, "--reason", "It need not greet.")
    box.harness("step", "m1", expect=None)
    assert m.states(box, "m1") == {"evaluation": "approved"}
    assert not (box.folder / "linted").exists()
