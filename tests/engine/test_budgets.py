import psutil
import pytest

from support import missions
from support.missions import COMMIT, task

ALWAYS_BAD = f'echo "BAD $HARNESS_ATTEMPT" > "$HARNESS_TASK.txt" && {COMMIT}'


def test_a_worker_that_always_fails_makes_repairs_plus_one_attempts(box):
    worker = f'if [ "$HARNESS_TASK" = T1 ]; then {ALWAYS_BAD}; else {missions.WORKER}; fi'
    missions.set_up(box, worker, budgets={"repairs": 2})
    missions.plan(box, task("T1"), task("T2"), task("T3", "T1"))
    report = box.harness("run", expect=1).out
    assert "No repair is left" in report and missions.status(box)["mission"]["state"] == "budget_exhausted"
    assert missions.states(box) == {"T1": "failed", "T2": "merged", "T3": "blocked"}
    box.harness("resume")
    box.harness("run", expect=1)
    assert missions.attempts(box) == {"T1": 3, "T2": 1, "T3": 0}
    assert missions.actions(box) == []
    missions.assert_tidy(box)


def test_the_same_failure_twice_ends_a_task_early(box):
    missions.set_up(box, f'echo BAD > a.txt; echo "$HARNESS_ATTEMPT" > b.txt; {COMMIT}', budgets={"repairs": 9})
    missions.plan(box)
    assert "in the same way" in box.harness("run", expect=1).out
    assert missions.attempts(box) == {"T1": 2}


def test_a_gate_has_a_repair_budget_of_its_own(box):
    missions.set_up(box, ALWAYS_BAD, gates={"lint": {**missions.NO_BAD, "repairs": 0}})
    missions.plan(box)
    assert "lint has no repair left" in box.harness("run", expect=1).out
    assert missions.attempts(box) == {"T1": 1}


@pytest.mark.parametrize(
    ("first", "told"),
    [("echo oops; exit 7", "exited 7"), ("true", "no commit changes anything"), ("touch loose", "uncommitted file")],
)
def test_a_worker_that_delivers_nothing_spends_a_repair_and_the_next_is_told(box, first, told):
    worker = f'if [ "$HARNESS_ATTEMPT" = 1 ]; then {first}; else cat > "$OUT/brief"; {missions.WORKER}; fi'
    missions.set_up(box, worker)
    missions.plan(box)
    box.harness("run")
    assert missions.attempts(box) == {"T1": 2}
    assert told in (box.folder / "brief").read_text()


def test_a_failing_setup_spends_no_repair_and_can_be_retried(box):
    missions.set_up(box, setup='test -e "$OUT/ready" || { echo no network; exit 1; }', budgets={"repairs": 0})
    missions.plan(box)
    box.harness("run", expect=3)
    assert missions.attempts(box) == {"T1": 0}
    assert "no network" in box.harness("status", "T1").out
    (box.folder / "ready").touch()
    box.harness("run")
    missions.assert_tidy(box)


def test_a_hung_gate_is_ended_with_its_children(box):
    hang = (
        'test ! -e T1.txt || { setsid sleep 900 & echo $! >> "$OUT/pids"; sleep 900 & echo $! >> "$OUT/pids"; wait; }'
    )
    missions.set_up(box, gates={"hung": {"run": hang, "timeout": 2}}, budgets={"repairs": 0})
    missions.plan(box)
    box.harness("run", expect=1)
    pids = [int(pid) for pid in (box.folder / "pids").read_text().split()]
    assert len(pids) >= 2
    missions.until(lambda: not any(psutil.pid_exists(pid) and psutil.Process(pid).status() != "zombie" for pid in pids))


def test_a_hung_worker_is_ended_at_its_time_out(box):
    missions.set_up(box, roles={"worker": {"command": "sleep 900", "timeout": 1}}, budgets={"repairs": 0})
    missions.plan(box)
    assert "ended after 1 seconds" in box.harness("run", expect=1).out


def test_a_conflict_with_a_moved_tip_spends_no_repair(box):
    missions.set_up(box, f'echo "$HARNESS_TASK" > shared.txt && {COMMIT}', budgets={"repairs": 0})
    missions.plan(box, task("A"), task("B"))
    box.harness("run")
    assert sorted(missions.attempts(box).values()) == [1, 2]


def test_a_job_that_cannot_run_pauses_the_mission_rather_than_being_offered_for_ever(box):
    missions.set_up(box)
    missions.plan(box)
    missions.build(box, "T1")
    nameless = {"GIT_AUTHOR_NAME": ""}
    box.harness("step", expect=2, env=nameless)
    assert [(action["do"], action["command"]) for action in missions.actions(box)] == [("ask", "harness resume m1")]
    box.harness("resume")
    box.harness("run")
