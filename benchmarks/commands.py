"""Time `next`, `claim` and `status --json` against a bare interpreter, as the plan grows."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import missions, tools
from support.repos import Sandbox

SAMPLES = 21


def seconds(box, argv):
    began = time.perf_counter()
    subprocess.run(argv, cwd=box.root, env=box.env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return time.perf_counter() - began


def measure(folder, size):
    box = Sandbox(folder)
    missions.set_up(box, budgets={"workers": 64})
    criteria = ["It does what its title says, and a test shows it."]
    needs = [[f"T{n - 50}"] if n >= 50 else [] for n in range(size)]
    missions.plan(box, *(missions.task(f"T{n}", *needs[n], criteria=criteria) for n in range(size)))
    (python,) = (box.folder / "cache").glob(f"env-{(tools.ROOT / 'requirements.txt').read_text().split()[1]}/python")
    times = {}
    for sample in range(SAMPLES):
        commands = {
            "bare": [python, "-I", "-S", "-c", "pass"],
            "next": [tools.HARNESS, "next", "--json"],
            "status": [tools.HARNESS, "status", "--json"],
            "claim": [tools.HARNESS, "claim", f"T{sample}"],
        }
        for name, argv in commands.items():
            times.setdefault(name, []).append(seconds(box, argv))
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    figures = (f"{name} {value * 1000:.0f} ms ({value / medians['bare']:.1f}x)" for name, value in medians.items())
    print(f"{size} tasks: {', '.join(figures)}")


if __name__ == "__main__":
    tools.private_environment()
    for size in (100, 1000, 10000):
        with tempfile.TemporaryDirectory() as folder:
            measure(folder, size)
