"""After a fault that is not the worker's, a task goes on from where it was."""

from pathlib import Path

from harness.engine.building import reservations
from harness.engine.state import rounds
from harness.model.causes import Cause
from harness.model.records import Task
from harness.project import Project
from harness.system.git import Repo
from support import missions
from support.missions import COMMIT, task


def stored(box):
    project = Project(Repo.find(box.root))
    return project, project.store.require(Task, "T1", "m1")


def test_a_setup_that_fails_before_a_repair_loses_no_earlier_work(box):
    missions.set_up(box, None, setup='test ! -e "$OUT/offline"')
    missions.plan(box)
    missions.build(box, "T1", {"good.txt": "a day's work\n", "T1.txt": "BAD\n"})
    box.harness("step")
    (box.folder / "offline").touch()
    box.harness("claim", "T1", expect=2)
    (box.folder / "offline").unlink()
    assert Path(missions.claim(box, "T1"), "good.txt").exists()


def test_a_worker_that_gives_up_on_moving_work_to_a_rewritten_branch_loses_none_of_it(box):
    second = f"test $HARNESS_ATTEMPT = 3 && echo both > shared.txt && {COMMIT}"
    missions.set_up(box, second)
    box.commit({"shared.txt": "first\n"})
    missions.plan(box)
    missions.build(box, "T1", {"good.txt": "a day's work\n", "shared.txt": "the task's\n"})
    box.write({"shared.txt": "amended\n"})
    box.git("commit", "-qa", "--amend", "--no-edit")
    box.harness("run")
    assert "good.txt" in missions.on_main(box)


def test_a_worker_may_fail_to_start_on_a_task_that_was_sent_back_before_its_first_round(box):
    missions.set_up(box, "exit 127")
    missions.plan(box)
    box.harness("run", expect=3)
    box.person("approve", "T1", "--send-back", "Try another way")
    project, sent_back = stored(box)
    reservations.end(project, reservations.reserve(project, sent_back, "", runs="host"), Cause.TRANSIENT)
    assert missions.states(box) == {"T1": "rejected"}


def test_a_gate_that_could_not_run_at_the_door_and_then_passes_there_is_not_left_as_an_error(box):
    # Both sides change the tree, so the door cannot answer from the cache.
    missions.set_up(box, gates={"lint": {"run": 'test ! -e "$OUT/offline" || { echo no route; exit 1; }'}})
    missions.plan(box)
    box.write({"T1.txt": "in the way\n"})
    box.harness("run", expect=3)
    box.write({"T1.txt": None})
    box.commit({"other.txt": "x\n"})
    (box.folder / "offline").touch()
    box.harness("run", expect=3)
    (box.folder / "offline").unlink()
    box.harness("run")
    project, merged = stored(box)
    assert {report.status for report in rounds.latest_reports(project.store, merged)} == {"passed"}


def test_a_run_waits_for_a_lock_that_another_run_holds(box):
    wait = 'touch "$OUT/began"; until test -e "$OUT/go"; do sleep 0.05; done'
    missions.set_up(box, f"{wait}; {missions.WORKER}")
    missions.plan(box, task("A", lock="db"))
    missions.plan(box, task("B", lock="db"))
    first = missions.spawn(box, "run", "m1")
    missions.until((box.folder / "began").exists)
    second = missions.spawn(box, "run", "m2")
    missions.until((box.root / ".git/harness/m2/HANDOFF.md").exists)
    (box.folder / "go").touch()
    assert (first.wait(), second.wait()) == (0, 0)
