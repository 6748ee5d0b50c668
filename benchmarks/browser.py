"""Browser QA on the example app: its speed beside Playwright's, and how steady it is.

usage: browser.py [speed|steady] [ROUNDS [COPIES]]

It replays the app's six scenarios, in five copies unless COPIES says otherwise.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import tools, web
from support.repos import Sandbox

PLAYWRIGHT = "playwright==1.66.1"


def playwright():
    folder = tools.TOOLS / PLAYWRIGHT.replace("==", "-")
    with tools.installing("playwright"):
        if not (folder / "installed").exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            subprocess.run([folder / "bin/pip", "install", "-q", PLAYWRIGHT], env=tools.installer_env(), check=True)
            (folder / "installed").touch()
    return [folder / "bin/python", Path(__file__).with_name("peers") / "playwright_scenarios.py"]


def scenarios(copies):
    """Of each six, four run on a desktop and two on a phone."""
    files = {}
    for path in web.EXAMPLE.glob(web.path_of("*")):
        name, text = path.name.partition(".")[0], path.read_text().replace("[desktop, mobile]", "mobile")
        for copy in range(copies):
            files[web.path_of(f"{name}-{copy}")] = text.replace(f"id: {name}", f"id: {name}-{copy}")
    return files


def speed(box, copies, rounds=5):
    """Whole commands, each of which starts the server."""
    peer = [*playwright(), box.env["AGENT_BROWSER_EXECUTABLE_PATH"], str(copies)]
    commands = {
        "harness qa": [tools.HARNESS, "qa"],
        "Playwright, a browser start each": [*peer, "each"],
        "Playwright, one browser": [*peer, "shared"],
    }
    seconds = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            began = time.monotonic()
            done = box.run(command)
            seconds[name].append(time.monotonic() - began)
            assert done.status == 0, done.text
    print(f"{6 * copies} scenarios, {rounds} interleaved rounds, {PLAYWRIGHT}, the same Chromium")
    for name, samples in seconds.items():
        ratio = statistics.median(theirs / ours for theirs, ours in zip(samples, seconds["harness qa"], strict=True))
        spread = f"{min(samples):.1f} to {max(samples):.1f}"
        print(f"  {name:34}median {statistics.median(samples):5.1f} s ({spread}), {ratio:.2f} times harness's time")


def steady(box, copies, rounds=50):
    """A run passes only if it has no finding at all, pixel drift included."""
    reports = [web.qa(box, expect=None) for _ in range(rounds)]
    clean = sum(report["status"] == "passed" and not report["findings"] for report in reports)
    print(f"The healthy app passed {clean} runs out of {rounds}, with {6 * copies} scenarios in each")
    for problem, times in Counter(line for report in reports for line in web.summaries(report)).items():
        print(f"  {times} times: {problem}")
    for report in reports:
        if report["status"] == "error":
            print(f"  error: {report['summary']}")


if __name__ == "__main__":
    tools.private_environment()
    copies = int(sys.argv[3]) if sys.argv[3:] else 5
    for measure in (speed, steady):
        if sys.argv[1:2] in ([], [measure.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                sandbox = web.with_browser(Sandbox(scratch))
                config = {".harness/config.yaml": (web.EXAMPLE / ".harness/config.yaml").read_text()}
                sandbox.commit(web.example() | config | scenarios(copies))
                web.qa(sandbox)  # records the baselines
                measure(sandbox, copies, *map(int, sys.argv[2:3]))
