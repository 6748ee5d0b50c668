"""Time each everyday command and hook once it is warm, on a small mission and on a large one."""

import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import missions, tools
from support.repos import Sandbox

SIZES = {"small": (6, 3, 50), "large": (2000, 40, 20000)}  # tasks, how many of them have merged, files


def milliseconds(action, samples=3):
    times = []
    for _ in range(samples):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1000


def measure(box, tasks, merged, files):
    tree = {f"src/p{n // 100}/m{n}.py": f"import m{n // 2}\n" + f"VALUE = {n}\n" * 40 for n in range(files)}
    entry = {".harness/kb/style.md": "---\ntitle: Style\npaths: [src/**]\n---\nKeep it short.\n"}
    missions.set_up(box, reviewer=missions.APPROVE, files=tree | entry)
    names = [f"T{n}" for n in range(tasks)]
    first = [missions.task(name) for name in names[:merged]]
    rest = [missions.task(name, names[merged]) for name in names[merged + 1 :]]
    stalls = missions.task(names[merged], *names[:merged], verify="false")
    found = {"plan": milliseconds(lambda: missions.plan(box, *first, stalls, *rest), 1)}
    found["run, for each merged task"] = milliseconds(lambda: box.harness("run", expect=None, timeout=900), 1) / merged
    box.person("approve", names[merged], "--repairs", "1", expect=None)
    box.hook("UserPromptExpansion", command_name="harness:resume", command_args="")
    commands = ["next --json", "status", "status T0", "brief T0", "brief T0 --gate review", "show T0", "note T0 x"]
    commands += [
        "check",
        "graph",
        "validate",
        "explain ls",
        "receipt",
        "stats",
        "report --html ../report.html",
        "learn",
    ]
    for command in commands:
        found[command] = milliseconds(partial(box.harness, *command.split(), expect=None))
    for event in ("SessionStart", "Stop", "SubagentStop", "PreCompact", "PostToolBatch"):
        found[f"{event} hook"] = milliseconds(partial(box.hook, event))
    call = {"tool_name": "Bash", "tool_input": {"command": "harness next --json"}}
    found["PreToolUse hook, a harness call"] = milliseconds(partial(box.hook, "PreToolUse", **call))
    return found


if __name__ == "__main__":
    tools.private_environment()
    columns = {}
    for size, figures in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            columns[size] = measure(Sandbox(folder), *figures)
    print(f"{'ms':34}{'small':>8}{'large':>8}")
    for name, small in columns["small"].items():
        print(f"{name:34}{small:8.0f}{columns['large'][name]:8.0f}")
