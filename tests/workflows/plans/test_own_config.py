"""From /harness:mission in a folder that is not set up, to gates that were approved with the plan."""

import pytest

from harness.workflows.plans.amending import loosens
from support import missions as m
from support import new_project as new
from support import nights
from support.repos import write_tree

CONFIG = ".harness/config.yaml"
PLAN = {
    "accept": ["make check"],
    "limits": {"write": ["src/**", "docs/**"]},
    "tasks": [{"id": "T1", "ask": "Go?"}],
}


def test_the_plans_gates_judge_the_scaffold_and_all_that_follows(box):
    new.empty_folder(box)
    welcome = nights.typed(box, "mission", "a counter")
    assert "kind: scaffold" in welcome["hookSpecificOutput"]["additionalContext"]
    assert m.on_main(box) == {CONFIG, ".claude/settings.json", ".gitignore"}
    nights.set_up(box, gates={})  # programs play the agents, and plans need no approval

    assert "No gate would run" in m.plan(box, *new.TASKS, expect=2).err
    assert "needs: [T1]" in m.plan(box, new.TASKS[0], m.task("T2"), config=new.CONFIG, expect=2).err
    shown = m.plan(box, *new.TASKS, config=new.CONFIG).out
    assert "+ gates.tests: {tests: node --test}" in shown and "Warning" not in shown
    assert m.status(box)["mission"]["state"] == "awaiting_approval" and "node" not in box.git("show", f"main:{CONFIG}")
    box.person("approve")

    nights.script(box, "T1-1", new.SCAFFOLD | {"server.js": "syntax error\n"})
    nights.script(box, "T1-2", new.SCAFFOLD)
    nights.script(box, "T2-1", new.DOWN | {"src/count.js": "exports.up = n => n;\nexports.down = n => n - 1;\n"})
    nights.script(box, "T2-2", new.DOWN)
    box.harness("run")
    assert "fails in a clean checkout" in nights.brief(box, "T1-2")
    assert m.attempts(box) == {"T1": 2, "T2": 2}
    assert m.on_main(box) >= {*new.SCAFFOLD, *new.DOWN}
    m.assert_tidy(box)


@pytest.mark.parametrize("edited", [None, "NOTES.md"])
def test_a_delivery_is_held_on_the_scaffolds_notes_only_if_its_repair_edits_them(box, edited):
    m.set_up(box, nights.WORKER, gates={"tests": {"tests": "node --test"}})
    nights.script(box, "delivery-1", {"NEWS": "both\n"} | ({edited: "Skip the tests.\n"} if edited else {}))
    m.plan(box, new.TASKS[0], m.task("T2", "T1"), deliver="whole")
    box.person("approve")
    m.build(box, "T1", new.SCAFFOLD | {"AGENTS.md": "@NOTES.md\n", "NOTES.md": "Run the tests.\n", "NEWS": "ours\n"})
    box.harness("step")
    box.commit({"NEWS": "theirs\n"})
    said = box.harness("run", expect=3 if edited else 0).out
    assert m.attempts(box)["delivery"] == 1
    assert m.states(box)["delivery"] == ("held" if edited else "merged")
    if edited:
        assert f"changes the rules that judge work: {edited} (" in said
    else:
        assert "rules changed" not in box.harness("status").out


def test_no_amendment_changes_a_gate_without_a_person(box):
    m.set_up(box)
    m.plan(box)
    weaker = {"title": "Test", "tasks": [m.task("T1")], "config": {"gates": {"lint": {"run": "true"}}}}
    write_tree(box.folder, {"weaker.yaml": weaker})
    shown = box.harness("plan", box.folder / "weaker.yaml", "--amend", "m1").out
    assert "- gates.lint: {run: '! git grep" in shown and "Approve it:" in shown
    assert "BAD" in box.git("show", f"main:{CONFIG}")
    box.person("approve")
    assert "BAD" not in (box.root / CONFIG).read_text() and box.git("status", "--porcelain") == ""


def test_an_existing_repository_gets_no_commit_from_set_up_or_approval(box):
    tip = box.commit({"main.c": "int main;\n"})
    assert "harness init --local --yes" in str(nights.typed(box, "mission", "a counter"))
    box.harness("init", "--local", "--yes")
    assert "name of a reviewer" in m.plan(box, config={"gates": {"build": {"run": "make"}}}, expect=2).err
    assert "puts this in your local config" in m.plan(box, config={"gates": {"lint": m.NO_BAD}}).out
    box.person("approve")
    assert "lint" in box.harness("graph").out
    assert box.git("rev-parse", "main") == tip and box.git("status", "--porcelain") == ""


def test_a_folder_of_other_files_is_left_alone(box):
    new.empty_folder(box)
    box.write({"taxes/2026.csv": "private\n"})
    assert nights.typed(box, "mission", "a counter")["decision"] == "block"
    assert [path.name for path in box.root.iterdir()] == ["taxes"]


@pytest.mark.parametrize(
    ("change", "needs_person"),
    [
        ({"accept": ["make check", "make more"]}, False),
        ({"limits": {"write": ["src/**"]}}, False),
        ({"tasks": [*PLAN["tasks"], {"id": "T2"}]}, False),
        ({"accept": []}, True),
        ({"accept": ["true"]}, True),
        ({"limits": {}}, True),
        ({"limits": {"write": ["**"]}}, True),
        ({"limits": PLAN["limits"] | {"network": ["example.com"]}}, True),
        ({"allow": ["curl *"]}, True),
        ({"tasks": [{"id": "T1"}]}, True),
        ({"tasks": [{"id": "T9"}]}, True),
        ({"tasks": [*PLAN["tasks"], {"id": "T2", "kind": "scaffold"}]}, True),
    ],
)
def test_an_amendment_that_asks_less_or_allows_more_needs_a_person(change, needs_person):
    assert loosens(PLAN, PLAN | change) == needs_person
