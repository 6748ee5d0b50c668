"""Processor time on 20,000 files: a gate in a new checkout and in a pooled one, and a worker's workspace."""

import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import timing

from support import missions, tools
from support.repos import Sandbox


def seconds(box, *args):
    return timing.seconds(lambda: box.harness(*args))


def main(folder):
    box = Sandbox(folder)
    files = {f"src/p{n // 100}/m{n}.py": f"VALUE = {n}\n" * 40 for n in range(20000)}
    missions.set_up(box, gates={"nothing": {"run": "true"}}, files=files)
    box.git("switch", "-qc", "topic")
    checks = []
    for n in range(6):
        box.commit({"src/new.py": f"VALUE = {n}\n"})
        checks.append(seconds(box, "check"))
    print(f"check: {checks[0]:.2f} s in a new checkout, {statistics.median(checks[1:]):.2f} s in a pooled one")
    missions.plan(box)
    print(f"claim, which makes a new worktree: {seconds(box, 'claim', 'T1'):.2f} s")


if __name__ == "__main__":
    tools.private_environment()
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
