import json
import sqlite3

import pytest

from support import missions
from support.missions import COMMIT, task
from support.repos import Sandbox


def test_master_with_no_remote_works(tmp_path):
    box = Sandbox(tmp_path, "master", name="a folder")
    missions.set_up(box)
    missions.plan(box, *missions.DIAMOND)
    box.harness("run")
    assert "T5.txt" in missions.on_main(box)
    missions.assert_tidy(box)


def test_unrelated_edits_in_the_users_checkout_survive(box):
    missions.set_up(box)
    box.write({"README.md": "edited\n", "staged.txt": "s\n", "loose.txt": "l\n"})
    box.git("add", "staged.txt")
    before = box.git("status", "--porcelain")
    missions.plan(box)
    box.harness("run")
    assert box.git("status", "--porcelain") == before
    assert (box.root / "T1.txt").exists()


@pytest.mark.parametrize("ignored", [False, True])
def test_the_door_waits_for_overlapping_edits_and_says_so(box, ignored):
    missions.set_up(box, f"echo x > T1.txt; git add -f T1.txt; {COMMIT}", files={".gitignore": "T1.txt\n" * ignored})
    box.write({"T1.txt": "mine\n"})
    missions.plan(box)
    assert "in the way" in " ".join(box.harness("run", expect=3).out.split())
    assert (box.root / "T1.txt").read_text() == "mine\n"
    box.write({"T1.txt": None})
    box.harness("run")


def test_a_checkout_on_another_branch_is_left_alone(box):
    missions.set_up(box)
    box.git("switch", "-qc", "topic")
    box.write({"T1.txt": "mine\n"})
    head = box.git("rev-parse", "HEAD")
    missions.plan(box)
    box.harness("run")
    assert "T1.txt" in missions.on_main(box)
    assert (box.git("rev-parse", "HEAD"), (box.root / "T1.txt").read_text()) == (head, "mine\n")


def test_two_tasks_that_pass_alone_and_fail_together_never_both_land(box):
    missions.set_up(box, gates={"either": {"run": "test ! -e A.txt -o ! -e B.txt"}})
    missions.plan(box, task("A"), task("B"), task("C"))
    for name in "ABC":
        missions.build(box, name)
    while {"do": "step"} in missions.actions(box):
        box.harness("step")
    assert sorted(missions.states(box).values()) == ["merged", "merged", "rejected"]
    assert len({"A.txt", "B.txt"} & missions.on_main(box)) == 1


def test_a_hotfix_ships_while_a_mission_runs(box):
    missions.set_up(
        box, f'touch "$OUT/began"; until [ -e "$OUT/go" ]; do sleep 0.05; done; {missions.WORKER}', missions.APPROVE
    )
    missions.plan(box)
    run = missions.spawn(box, "run")
    missions.until((box.folder / "began").exists)
    box.write({"README.md": "hotfix\n"})
    box.harness("merge", "-m", "Fix the greeting")
    (box.folder / "go").touch()
    assert run.wait() == 0, run.stdout.read()
    assert box.git("show", "main:README.md") == "hotfix"
    assert missions.states(box) == {"T1": "merged"}
    missions.assert_tidy(box)


def test_a_rejected_change_stays_on_its_branch_until_it_is_fixed(box):
    missions.set_up(box)
    tip = box.git("rev-parse", "main")
    box.write({"a.txt": "BAD\n"})
    assert "a.txt:1:BAD" in box.harness("merge", "-m", "Add a", expect=1).out
    assert box.git("rev-parse", "main") == tip
    box.write({"a.txt": "good\n"})
    assert "would be left out" in box.harness("merge", expect=1).err
    box.harness("merge", "--dry-run")
    assert box.git("rev-parse", "main") == tip
    box.harness("merge", "-m", "Fix a")
    assert box.git("show", "main:a.txt") == "good"
    missions.assert_tidy(box)


@pytest.mark.parametrize(
    "path",
    [".harness/config.yaml", ".claude/settings.json", "docs/CLAUDE.md", ".github/workflows/a.yml", "judge.sh", "kept"],
)
def test_work_that_touches_the_rules_is_held_for_a_person(box, path):
    worker = f'mkdir -p "$(dirname {path})"; echo "# edited" >> {path}; {COMMIT}'
    missions.set_up(box, worker, "sh judge.sh", files={"judge.sh": missions.APPROVE + "\n"}, protect=["kept"])
    missions.plan(box)
    assert path in box.harness("run", expect=3).out
    assert missions.events(box, "landed") == []
    box.person("approve", "T1")
    box.harness("run")


def test_check_mentions_a_change_to_the_rules_and_the_door_holds_it(box):
    missions.set_up(box)
    box.git("switch", "-qc", "topic")
    box.commit({"AGENTS.md": "Be brief.\n"})
    assert "a person must approve its changes to: AGENTS.md" in box.harness("check", expect=3).err
    box.harness("merge", expect=3)


def test_an_approved_config_change_judges_itself_so_a_broken_gate_can_be_repaired(box):
    missions.set_up(box, gates={"broken": {"run": "false"}})
    box.git("switch", "-qc", "repair")
    box.commit({".harness/config.yaml": {"version": 1, "gates": {"fine": {"run": "true"}}}})
    box.harness("merge", expect=3)
    box.person("approve")
    box.commit({".harness/config.yaml": {"version": 1, "gates": {}}})
    box.harness("merge", expect=3)  # the approval was for other content
    box.person("approve")
    box.harness("merge")


def test_approved_work_waits_to_share_its_batch_but_not_for_ever(box):
    missions.set_up(box, reviewer=missions.APPROVE)
    missions.plan(box, task("A"), task("B"), task("C"))
    for name in "ABC":
        missions.build(box, name)
    box.harness("step")
    report = box.folder / "report.yaml"
    report.write_text("verdict: approve\n")
    box.person("review", "A", report)
    box.harness("step")  # nobody reviews the others, and it returns all the same
    # The door waits for as long as the slowest gate took, so this stands in for a slow one.
    with sqlite3.connect(box.root / ".git/harness/state.db") as db:
        db.execute("UPDATE records SET body = json_set(body, '$.reports.lint.seconds', 3600) WHERE kind = 'Round'")
    box.person("review", "B", report)
    step = missions.spawn(box, "step")
    missions.until(lambda: missions.states(box)["B"] in ("approved", "merged"))
    box.person("review", "C", report)
    assert step.wait() == 0, step.stdout.read()
    assert [json.loads(data)["tasks"] for _, data, _ in missions.events(box, "door")] == [["A"], ["B", "C"]]


def test_no_worker_is_offered_while_the_gates_are_far_behind(box):
    missions.set_up(box, worker=None)
    missions.plan(box, *(task(f"T{number}") for number in range(10)))
    submit = "UPDATE records SET body = json_set(body, '$.state', 'submitted') WHERE kind = 'Task' AND id < ?"
    for first_ready, expected in (("T8", ["agent", "agent", "step"]), ("T9", ["step"])):
        with sqlite3.connect(box.root / ".git/harness/state.db") as db:
            db.execute(submit, (first_ready,))
        assert [action["do"] for action in missions.actions(box)] == expected
