"""A Beads export becomes a plan, and a mission goes back."""

import json

import pytest

from harness.system.errors import BadInput
from harness.workflows.beads import importing, issues
from support import missions as m


def issue(name, blocks=(), parent=None, **fields):
    edges = [(other, "blocks") for other in blocks] + ([(parent, "parent-child")] if parent else [])
    dependencies = [{"issue_id": name, "depends_on_id": other, "type": kind} for other, kind in edges]
    return {"id": name, "title": name, "status": "open", "issue_type": "chore", "dependencies": dependencies, **fields}


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def imported(text):
    plan, notes = importing.to_plan(issues.read(text.encode(), "b.jsonl"), "b.jsonl")
    return {task["id"]: task.get("needs", []) for task in plan["tasks"]}, "\n".join(notes)


def exported(box):
    return [json.loads(line) for line in box.harness("plan", "--export", "beads").out.splitlines()]


def test_an_export_is_built_and_goes_back_with_every_field_it_had(box):
    m.set_up(box)
    first = issue("bd-1", title="Café\u2028🙂", labels=["keep"], acceptance_criteria="- [ ] One\n  more\n- Two")
    text = lines({"_type": "memory", "key": "k"}, issue("bd-2", ["bd-1"], priority=0), first)
    (box.folder / "issues.jsonl").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert "- One more\n      - Two" in box.harness("plan", "--beads", box.folder / "issues.jsonl").out
    assert exported(box)[1] == first
    box.harness("run")
    back = exported(box)[1]
    assert (back["status"], back["labels"], back["title"]) == ("closed", ["keep"], first["title"])
    assert back["closed_at"].endswith("Z")


def test_a_mission_of_its_own_survives_the_round_trip(box):
    m.set_up(box)
    m.plan(box, *m.DIAMOND, deliver="whole")
    needs, _ = imported(lines(*exported(box)))
    assert needs == {f"m1-{task['id']}": [f"m1-{need}" for need in task["needs"]] for task in m.DIAMOND}


def test_epics_pass_their_order_on_to_their_children():
    needs, _ = imported(
        lines(
            issue("e1", ["a"], issue_type="epic"),
            issue("a", ["e1"], parent="e1"),
            issue("b", parent="e1"),
            issue("e2", ["e1"], issue_type="epic"),
            issue("c", parent="e2"),
            issue("c.1", parent="c"),
        )
    )
    assert needs == {"a": [], "b": [], "c": ["c.1", "a", "b"], "c.1": ["a", "b"]}


def test_what_cannot_be_built_is_left_out_by_name():
    needs, notes = imported(
        lines(
            issue("old", status="closed"),
            issue("gone", status="tombstone"),
            issue("later", status="deferred"),
            issue("behind", ["later"]),
            issue("mail", issue_type="message"),
            issue("free", ["old", "gone", "absent"]),
        )
    )
    assert needs == {"free": []}
    assert all(name in notes for name in ("later", "behind", "mail", "absent"))


def test_an_issue_is_left_out_until_the_time_that_it_is_deferred_to():
    needs, notes = imported(
        lines(
            issue("due", defer_until="2020-01-01T00:00:00Z"),
            issue("later", defer_until="2999-01-01T09:00:00.123456789-08:00"),
            issue("behind", ["later"]),
            issue("epic", issue_type="epic", defer_until="2999-01-01"),
            issue("child", parent="epic"),
        )
    )
    assert needs == {"due": []} and "Left out as deferred: later, child" in notes
    with pytest.raises(BadInput, match="defer_until of a is not a time"):
        imported(lines(issue("a", defer_until="soon")))


@pytest.mark.parametrize(
    ("line", "fault"),
    [("<<<<<<< HEAD", "conflict marker"), ('{"id": "a", "tit', "one JSON object"), ('{"id": "../a"}', "cannot be")],
)
def test_a_damaged_export_names_its_line(line, fault):
    with pytest.raises(BadInput, match=f"b.jsonl:2: .*{fault}"):
        imported(lines(issue("b")) + line)
