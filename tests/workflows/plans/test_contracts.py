"""Contracts and rubrics as people save them, the rubric's verdict, and the bound on negotiation."""

import itertools
import random

import pytest
import yaml

from harness.system.errors import BadInput
from harness.workflows.evaluation import contract, rubric
from support import missions as m
from support.repos import write_tree
from workflows.plans.terms import CONTRACT, RUBRIC, answers, left, set_up

OBJECTION = {"objections": [{"kind": "vague", "criterion": 1, "problem": "Greets whom?", "write": "It says Hello."}]}
WRITTEN = "# Café\n\n## Criteria\n### Adding\n1. It takes `né`\n   and more.\n   - Even this.\n\n### Errors\n7) no\n"


def test_rounds_are_bounded_and_a_dispute_needs_a_person_even_where_plans_do_not(box):
    set_up(box)
    answers(box, *[OBJECTION] * 3, {"objections": []})
    file = box.folder / "CONTRACT.md"
    for number, status in enumerate((1, 1, 3, 3)):
        file.write_text(f"{CONTRACT}3. Draft {number}.\n")
        assert "Greets whom?" in box.harness("contract", file, expect=status).out
    assert len(left(box, "calls")) == 3
    assert "Greets whom?" in left(box, "brief2")
    assert "Greets whom?" in m.plan(box, contract="CONTRACT.md").out
    assert m.status(box)["mission"]["state"] == "awaiting_approval"
    box.harness("contract", file, "--afresh", expect=1)
    box.person("contract", file, "--afresh")


def test_the_plans_hash_covers_the_contract(box):
    set_up(box, approvals={})
    m.plan(box, contract="CONTRACT.md")
    first = m.status(box)["mission"]["hash"]
    write_tree(box.folder, {"CONTRACT.md": CONTRACT.replace("greets", "waves")})
    assert "No task `covers` these criteria of the contract: 1, 2" in m.plan(box, contract="CONTRACT.md").out
    assert m.status(box)["mission"]["hash"] != first
    assert "no criterion '9'" in m.plan(box, m.task("T1", covers=[9]), contract="CONTRACT.md", expect=2).text


def test_validate_reads_each_skills_file_from_any_folder(box):
    plan = {"title": "A", "contract": "CONTRACT.md", "rubric": "rubric.yaml", "tasks": [m.task("T1", covers=1)]}
    files = {"CONTRACT.md": CONTRACT, "rubric.yaml": RUBRIC, "plan.yaml": plan}
    box.opt_in({f".harness/specs/a/{name}": content for name, content in files.items()})
    said = box.harness("validate", cwd=box.root / ".harness").out
    assert all(f"ok        .harness/specs/a/{name}" in said for name in files)


@pytest.mark.parametrize(
    "saved", [WRITTEN, "\ufeff" + WRITTEN.replace("\n", "\r\n"), f"---\ntitle: no\n---\n{WRITTEN}"]
)
def test_a_contract_reads_the_same_however_it_was_saved(saved):
    assert contract.read(saved.encode(), "C.md")["criteria"] == {"1": "It takes `né` and more. Even this.", "7": "no"}


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("## Criteria\n1. A\n1. B\n", "C.md:3: The number 1 appears twice"),
        ("## Criteria\n1. A\n\n- B\n", "C.md:4: This would not be evaluated"),
        ("## Criteria\n1. A\n\n**2.** B\n", "C.md:4: This would not be evaluated"),
        ("## Criteria\n1. A\n\n| 2 | B |\n|--|--|\n", "C.md:4: This would not be evaluated"),
        ("## Criteria\n1. A\n## Errors\n2. B\n", "C.md:3: This heading ends the criteria"),
        ("## Goals\n1. A\n", "no criteria"),
    ],
)
def test_no_criterion_is_dropped_in_silence(text, fault):
    with pytest.raises(BadInput, match=fault):
        contract.read(text.encode(), "C.md")


def test_a_rubric_must_show_both_sides_of_each_threshold():
    lenient = {**RUBRIC["dimensions"][0], "examples": [{"score": 3, "example": "A"}, {"score": 5, "example": "B"}]}
    with pytest.raises(BadInput, match="one example under 3"):
        rubric.read(yaml.safe_dump({"dimensions": [lenient]}).encode(), "rubric.yaml")


def test_one_score_under_its_threshold_fails_the_whole_whatever_the_weights():
    chance = random.Random(1)
    for _ in range(20):
        tenths = {name: chance.randint(1, 99) for name in "abc"}
        bars, mark = {name: chance.randint(2, 5) for name in "abc"}, chance.randint(10, 50)
        dimensions = [{"name": name, "weight": tenths[name] / 10, "threshold": bars[name]} for name in "abc"]
        for marks in itertools.product(range(1, 6), repeat=3):
            scores = dict(zip("abc", marks, strict=True))
            enough = 10 * sum(tenths[name] * scores[name] for name in scores) >= mark * sum(tenths.values())
            passes = enough and all(scores[name] >= bars[name] for name in scores)
            assert (not rubric.shortfalls({"dimensions": dimensions, "pass_mark": mark / 10}, scores)) == passes
