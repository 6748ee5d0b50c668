import signal

import psutil
import pytest

from support import missions
from support.missions import COMMIT, task

# The first time it commits, leaves a file uncommitted and hangs. After that it finishes.
STALLING = (
    'if [ -e first.txt ]; then cat > "$OUT/brief"; echo x > second.txt; ' + COMMIT + "; "
    "else echo x > first.txt; " + COMMIT + '; echo draft > loose.txt; echo $$ > "$OUT/pid.new"; '
    'mv "$OUT/pid.new" "$OUT/pid"; exec sleep 900; fi'
)


@pytest.mark.parametrize("ending", ["kill", "interrupt", "hang up", "stop"])
def test_an_ended_run_loses_nothing_spends_nothing_and_leaves_no_child(box, ending):
    missions.set_up(box, STALLING, budgets={"repairs": 0})
    missions.plan(box)
    run = missions.spawn(box, "run")
    missions.until((box.folder / "pid").exists)
    worker = psutil.Process(int((box.folder / "pid").read_text()))
    assert "another `harness run`" in box.harness("run", expect=1).err
    if ending == "stop":
        box.harness("stop")
    else:
        run.send_signal({"kill": signal.SIGKILL, "interrupt": signal.SIGTERM, "hang up": signal.SIGHUP}[ending])
    assert run.wait() != 0
    assert ending in ("kill", "stop") or "Go on with: harness run m1" in run.stdout.read()
    missions.until(lambda: not worker.is_running() or worker.status() == "zombie")
    if ending != "kill":
        assert "Kept work\n\n- T1: git worktree add" in (box.root / ".git/harness/m1/HANDOFF.md").read_text()
    if ending == "stop":
        box.harness("run", expect=1)
        box.harness("resume")
    box.harness("run")
    assert {"first.txt", "second.txt"} <= missions.on_main(box)
    assert missions.attempts(box) == {"T1": 1}
    assert "It is staged here" in (box.folder / "brief").read_text()
    assert box.git("show", "main:loose.txt") == "draft"
    missions.assert_tidy(box)


def test_a_worker_whose_task_is_dropped_is_ended(box):
    missions.set_up(box, STALLING)
    missions.plan(box)
    run = missions.spawn(box, "run")
    missions.until((box.folder / "pid").exists)
    box.person("approve", "T1", "--drop")
    assert run.wait(120) == 0
    assert box.git("show", "refs/harness/m1/T1-a1:loose.txt") == "draft"


def test_a_resume_that_follows_a_stop_at_once_takes_effect(box):
    slow = 'touch "$OUT/ending"; until [ -e "$OUT/go" ]; do sleep 0.05; done'
    missions.set_up(box, STALLING, notify=f'if mkdir "$OUT/once"; then {slow}; fi')
    missions.plan(box)
    run = missions.spawn(box, "run")
    missions.until((box.folder / "pid").exists)
    stop = missions.spawn(box, "stop")
    missions.until((box.folder / "ending").exists)
    resume = missions.spawn(box, "resume")
    missions.until(lambda: any("locks/m1-" in file.path for file in psutil.Process(resume.pid).open_files()))
    (box.folder / "go").touch()
    assert [each.wait() for each in (stop, resume)] == [0, 0]
    run.wait()
    assert missions.status(box)["mission"]["state"] == "running"


def test_a_note_reaches_the_tasks_that_follow(box):
    worker = f'cat > "$OUT/$HARNESS_TASK"; harness note "$HARNESS_TASK" "Found by $HARNESS_TASK"; {missions.WORKER}'
    missions.set_up(box, worker)
    missions.plan(box, task("T1"), task("T2", "T1", criteria=["It rounds."]), task("T3", "T2"), goal="Sell tea.")
    box.harness("run")
    assert all(text in (box.folder / "T2").read_text() for text in ("Found by T1", "T1.txt", "Sell tea.", "It rounds."))
    assert "Found by T1" in (box.folder / "T3").read_text()
    handoff = (box.root / ".git/harness/m1/HANDOFF.md").read_text()
    assert all(
        text in handoff for text in (box.git("rev-parse", "main")[:12], "- T3.txt", "lint passed", "Found by T2")
    )


def test_the_demo_repairs_one_rejection_and_says_that_it_replays(box):
    done = box.harness("demo", cwd=box.home, env={"TMPDIR": str(box.folder)})
    assert "replay recordings" in done.err and done.err.count(" rejected") == 1
    (project,) = box.folder.glob("harness-demo-*")
    assert box.run(["python", "-m", "tally"], cwd=project, stdin="a,10,a b\n").out == "b pays a 5.00\n"
