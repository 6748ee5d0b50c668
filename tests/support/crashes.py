"""Kill `harness run` or a session's driver at a seeded point, go on, and check that nothing is lost or repeated."""

import json
import os
import random
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil

from support import missions
from support.missions import task
from support.tools import HARNESS

# Safe to run again on its own commits, as a real worker is. B is rejected once.
WORKER = """
if grep -q 'Needs a fix'; then echo fixed > fix.txt; fi
echo "$HARNESS_TASK" > "$HARNESS_TASK.txt"
git add -A; git diff --cached --quiet || git commit -qm "Build $HARNESS_TASK"
git rev-parse HEAD >> "$OUT/commits"
"""
REVIEWER = """
if [ "$HARNESS_TASK" = B ] && [ ! -e fix.txt ]
then echo 'verdict: request_changes'; echo 'findings: [{severity: P0, summary: Needs a fix}]'
else echo 'verdict: approve'; fi
"""
FILES = {"README.md", ".harness/config.yaml", "A.txt", "B.txt", "C.txt", "fix.txt"}
EVENTS = 70  # fewer than a whole mission logs


def kill_and_finish(box, seed):
    """Returns the state of each task at the kill."""
    chance = random.Random(seed)
    missions.set_up(box, WORKER, REVIEWER, budgets={"repairs": 1})
    missions.plan(box, task("A"), task("B"), task("C", "A", "B"))
    in_session = seed % 2 == 1
    if in_session:
        driver = missions.hand_over(box)
    else:
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        driver = psutil.Popen([HARNESS, "run"], cwd=box.root, env=box.env, start_new_session=True, **quiet)
    after = chance.randint(5, EVENTS)
    with closing(sqlite3.connect(box.root / ".git/harness/state.db", timeout=60)) as db:
        while is_running(driver) and db.execute("SELECT max(number) FROM events").fetchone()[0] < after:
            time.sleep(0.003)
        time.sleep(chance.random() * 0.03)
        with suppress(ProcessLookupError):
            chance.choice([os.kill, os.killpg])(driver.pid, signal.SIGKILL)
        missions.until(lambda: not is_running(driver))
        at_kill = [json.loads(row[0])["state"] for row in db.execute("SELECT body FROM records WHERE kind = 'Task'")]
    if in_session and set(at_kill) != {"merged"}:
        missions.hand_over(box)
    else:
        box.harness("run")
    missions.until(lambda: not missions.programs(box))
    _check(box)
    return at_kill


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def _check(box):
    assert missions.on_main(box) == FILES
    assert [box.git("show", f"main:{name}.txt") for name in "ABC"] == list("ABC")
    trailers = box.git("log", "--format=%(trailers:key=Harness-Task,valueonly)").split()
    assert sorted(trailers) == ["m1/A", "m1/B", "m1/C"]
    assert set((box.folder / "commits").read_text().split()) <= set(box.git("rev-list", "--all").split())
    reports = [(name, json.loads(data)) for name, data, _ in missions.events(box, "report")]
    verdicts = sorted((name, data["status"]) for name, data in reports if data["gate"] == "review")
    assert [verdict for verdict in verdicts if verdict[1] != "skipped"] == [
        ("A", "passed"),
        ("B", "failed"),
        ("B", "passed"),
        ("C", "passed"),
    ]
    missions.assert_tidy(box)
