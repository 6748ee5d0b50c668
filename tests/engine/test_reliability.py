"""Crashes, races, a full disk and a damaged database."""

import sqlite3
from contextlib import closing

import pytest

from support import crashes, missions, tools
from support.missions import task


@pytest.mark.parametrize("seed", range(4))
def test_a_run_killed_at_a_seeded_point_ends_with_the_same_tree(box, seed):
    crashes.kill_and_finish(box, seed)


def test_sixteen_processes_racing_for_a_claim_and_for_the_door_have_one_winner_each(box):
    missions.set_up(box)
    missions.plan(box)
    assert sorted(racer.wait() for racer in [missions.spawn(box, "claim", "T1") for _ in range(16)]) == [0] + [1] * 15
    box.commit({"T1.txt": "x\n"}, cwd=box.git("worktree", "list").splitlines()[1].split()[0])
    box.harness("submit", "T1")
    assert {racer.wait() for racer in [missions.spawn(box, "merge", "T1") for _ in range(16)]} == {0}
    assert box.git("log", "--format=%B").count("Harness-Task: m1/T1") == 1
    assert len(missions.events(box, "landed")) == 1


def test_a_commit_that_a_person_makes_while_the_door_tests_is_kept_and_tested(box):
    person = f'test -e "$OUT/once" || {{ touch "$OUT/once"; cd "{box.root}"; echo x > mine.txt; {missions.COMMIT}; }}'
    gates = {"late": {"run": f'ls > "$OUT/tested"; {person}', "only": "door"}}
    missions.set_up(box, gates=gates)
    missions.plan(box)
    box.harness("run")
    assert {"mine.txt", "T1.txt"} <= missions.on_main(box) & set((box.folder / "tested").read_text().split())
    assert missions.attempts(box) == {"T1": 1}


def test_a_full_disk_is_a_clear_refusal_that_spends_nothing(box):
    missions.set_up(
        box,
        f'test -e "$OUT/once" || {{ touch "$OUT/once"; cat /dev/zero > "$OUT/repo/.git/filler"; }}; {missions.WORKER}',
        budgets={"repairs": 0},
    )
    missions.plan(box)
    script = """cp -a repo copy && mount -t tmpfs -o size=40m none repo && cp -a copy/. repo && cd repo
        harness run; echo "first $?"; rm .git/filler; harness resume; harness run; echo "second $?"; cat T1.txt"""
    done = box.run([tools.system("unshare", "util-linux"), "-rm", "sh", "-c", script], cwd=box.folder)
    assert "first 2" in done.out and done.out.endswith("second 0\n1\n"), done.text
    assert "The disk is full" in done.err and "bug" not in done.err


def damage(box, how):
    database = box.root / ".git/harness/state.db"
    with closing(sqlite3.connect(database)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    garbled = database.read_bytes().replace(b'"state": "merged"', b'"state"::"merged"')
    database.write_bytes({"overwritten": b"damaged" * 1000, "emptied": b"", "garbled": garbled}[how])


@pytest.mark.parametrize(("how", "deliver"), [("overwritten", "tasks"), ("emptied", "tasks"), ("garbled", "whole")])
def test_a_damaged_database_is_refused_with_a_way_to_recover(box, how, deliver):
    missions.set_up(box, f'echo "$HARNESS_TASK" >> "$OUT/built"; {missions.WORKER}')
    missions.plan(box, task("T1"), task("T2", "T1"), deliver=deliver)
    missions.build(box, "T1")
    box.harness("merge", "T1")
    assert "nothing to recover" in box.harness("doctor", "--recover", expect=1).err
    damage(box, how)
    assert "harness doctor --recover" in box.harness("run", expect=2).err
    if how == "emptied":  # or a second m1 would overwrite the kept work of the first
        assert "harness doctor --recover" in missions.plan(box, expect=2).err
    assert "m1 is now m2, with 1 task merged" in box.harness("doctor", "--recover").out
    box.harness("resume")
    box.harness("run")
    assert (box.folder / "built").read_text() == "T2\n"
    assert {"T1.txt", "T2.txt"} <= missions.on_main(box)


def test_recovery_does_not_take_another_clones_merges_for_its_own(box):
    missions.set_up(box)
    for name in ("T1", "T2", "T3"):
        box.git("commit", "-q", "--allow-empty", "-m", f"A teammate's work\n\nHarness-Task: m1/{name}")
    missions.plan(box, task("T1"), task("T2"), task("T3"))
    missions.build(box, "T1")
    box.harness("merge", "T1")
    missions.build(box, "T2")
    damage(box, "overwritten")
    assert "m1 is now m2, with 1 task merged" in box.harness("doctor", "--recover").out
    assert missions.states(box, "m2")["T1"] == "merged"


def test_recovery_leaves_a_complete_mission_alone(box):
    missions.set_up(box)
    missions.plan(box)
    box.harness("run")
    damage(box, "overwritten")
    assert "is now" not in box.harness("doctor", "--recover").out


def test_a_mission_that_had_only_its_delivery_left_is_recovered_twice(box):
    missions.set_up(box, "false")
    missions.plan(box, deliver="whole")
    missions.build(box, "T1")
    box.write({"T1.txt": "in the way\n"})
    box.harness("run", expect=3)
    box.write({"T1.txt": None})
    for new in ("m2", "m3"):
        damage(box, "overwritten")
        assert f"is now {new}, with 1 task merged" in box.harness("doctor", "--recover").out
    box.harness("resume")
    box.harness("run")
    assert "T1.txt" in missions.on_main(box)


def test_no_action_is_repeated_after_the_database_is_lost(box):
    missions.set_up(box)
    sent = ("act", "sent", "--", "sh", "-c", 'echo sent >> "$OUT/log"')
    cut = ("act", "cut", "--", "sh", "-c", 'echo cut >> "$OUT/log"; kill -TERM $PPID')
    box.person(*sent)
    assert "harness act cut --did-not-happen" in box.person(*cut, expect=130).err
    damage(box, "overwritten")
    box.harness("doctor", "--recover")
    box.person(*sent)
    box.person("act", "another-key", *cut[2:], expect=3)
    assert "harness act cut --happened" in box.harness("status").out
    assert (box.folder / "log").read_text() == "sent\ncut\n"


def test_a_store_in_a_newer_format_is_refused(box):
    missions.set_up(box)
    missions.plan(box)
    with sqlite3.connect(box.root / ".git/harness/state.db") as db:
        db.execute("PRAGMA user_version = 99")
    assert "format 99" in box.harness("status", expect=2).err
