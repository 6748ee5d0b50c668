"""Kill the runner at 200 seeded points, and finish the mission each time."""

import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import crashes, tools
from support.repos import Sandbox


def trial(seed):
    with tempfile.TemporaryDirectory() as folder:
        try:
            return crashes.kill_and_finish(Sandbox(folder), seed)
        except AssertionError:
            print(f"seed {seed}: {traceback.format_exc()}", flush=True)
            return None


if __name__ == "__main__":
    tools.private_environment()
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 200)
    with ThreadPoolExecutor(2) as pool:
        right = [found for found in pool.map(trial, seeds) if found]
    print(f"{len(right)} of {len(seeds)} ended right.")
    print("Kills by the states that tasks were in:", dict(Counter(state for found in right for state in set(found))))
    sys.exit(len(right) < len(seeds))
