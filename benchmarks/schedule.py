"""A 40-task mission with agents that sleep, against the ideal schedule and against one task at a time."""

import heapq
import random
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import missions, tools
from support.repos import Sandbox

TASKS, WORKERS, AGENT, SUITE = 40, 4, 10, 1
TEST = f"""import os, time, unittest
class Suite(unittest.TestCase):
    def test_slowly(self):
        open(os.environ["OUT"] + "/runs", "a").write("x")
        time.sleep({SUITE})
"""


def graph():
    """Each task after the first eight needs up to two of those listed at least eight places before it."""
    chance = random.Random(1)
    return {n: chance.sample(range(n - 7), min(n - 7, chance.randint(0, 2))) if n > 7 else [] for n in range(TASKS)}


def ideal(needs, workers):
    """Critical path first, with no overhead: a worker, then one suite run and a review that hold no worker."""
    rank = {}
    for n in reversed(needs):
        rank[n] = 1 + max((rank[other] for other in rank if n in needs[other]), default=0)
    merged, free = {}, [0] * workers
    while len(merged) < TASKS:
        now = heapq.heappop(free)
        known = [n for n in needs if n not in merged and all(need in merged for need in needs[n])]
        start, _, n = min((max([now, *(merged[need] for need in needs[n])]), -rank[n], n) for n in known)
        heapq.heappush(free, start + AGENT)
        merged[n] = start + AGENT + SUITE + AGENT
    return max(merged.values())


def main(folder, in_session):
    box, needs = Sandbox(folder), graph()
    gates = {"tests": {"tests": "python -m unittest"}}
    worker, reviewer = (f"sleep {AGENT}; {role}" for role in (missions.WORKER, missions.APPROVE))
    missions.set_up(box, worker, reviewer, gates, {"test_suite.py": TEST}, budgets={"workers": WORKERS})
    missions.plan(box, *(missions.task(f"T{n}", *(f"T{need}" for need in needs[n])) for n in needs))
    began = time.perf_counter()
    if in_session:
        missions.hand_over(box).wait(1800)
    else:
        box.harness("run", timeout=1800)
    took, best = time.perf_counter() - began, ideal(needs, WORKERS)
    assert set(missions.states(box).values()) == {"merged"}
    print(f"{took:.1f} s: {took / best:.2f} times the ideal {best} s")
    print(f"{TASKS * (2 * AGENT + SUITE) / took:.1f} times faster than one task at a time with no overhead")
    print(f"{ideal(needs, 1) / took:.1f} times faster than the ideal with one worker")
    print(f"{len((box.folder / 'runs').read_text()) / TASKS:.2f} suite runs for each merged task")


if __name__ == "__main__":
    tools.private_environment()
    for in_session in (False, True):
        print("A session's driver:" if in_session else "harness run:")
        with tempfile.TemporaryDirectory() as folder:
            main(folder, in_session)
