"""Requests and cost of a three-task mission with three reviewers, on the real Claude Code with a scripted model.

Each worker takes the turns that its prompt asks for: read, test first, then build and hand in. A token is four
characters of a request, and a conversation's earlier part counts as cached.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "src")]

import yaml  # noqa: E402

from harness.agents import prices  # noqa: E402
from support import actors, missions, tools  # noqa: E402
from support.host import Host  # noqa: E402
from support.model import bash, tool  # noqa: E402
from support.repos import Sandbox  # noqa: E402

DEMO = ROOT / "examples/demo"
TASKS = yaml.safe_load((DEMO / "plan.yaml").read_text())["tasks"][:3]
GATES = {"tests": {"tests": "python -m unittest"}}
GATES |= {name: {"agent": f"reviewer-{name}"} for name in ("security", "correctness", "build")}


def files_in(*folders):
    paths = ((folder, path) for folder in folders for path in folder.rglob("*.py"))
    return {str(path.relative_to(folder)): path.read_text() for folder, path in paths}


def worker(opening):
    name, _, workspace, _ = yield from actors.claim(opening)
    files = files_in(*sorted(DEMO.glob(f"recordings/{name}-*")))
    writes = {path: tool("Write", file_path=f"{workspace}/{path}", content=text) for path, text in files.items()}
    yield bash("git ls-files && cat tally/money.py tests/test_money.py")
    yield [*(call for path, call in writes.items() if path.startswith("tests/")), bash("python -m unittest")]
    hand_in = bash(f'git add -A && git commit -m "Build {name}" && harness check && harness submit {name}')
    yield from actors.ok([*(call for path, call in writes.items() if not path.startswith("tests/")), hand_in])


def mission(folder, driver):
    box = Sandbox(folder)
    host = Host(box)
    files = files_in(DEMO / "project") | {".gitignore": "__pycache__/\n.claude/worktrees/\n"}
    missions.set_up(box, worker=None, gates=GATES, files=files, approvals={"plan": "human"}, driver=driver)
    missions.plan(box, *TASKS)

    def cast(opening):
        return actors.cast(lambda: actors.handed_lead(opening.prompt, []), worker)(opening)

    with host.terminal(cast) as terminal:
        terminal.type("/harness:approve")
        terminal.see("The mission has ended.")
    missions.until(lambda: not missions.programs(box))
    assert missions.attempts(box) == {task["id"]: 1 for task in TASKS}
    return host.last_model.requests


def role(body):
    text = json.dumps([body["system"], body["messages"][0]])
    if "You build one task" in text:
        return "workers"
    return "reviewers" if "You look for one kind of mistake" in text else "the session"


def bill(requests):
    counts, dollars, sent = Counter(), Counter(), {}
    for conversation, body, reply in requests:
        size, cached = len(json.dumps(body)) // 4, sent.get(conversation, 0)
        sent[conversation] = size
        usage = {"cache_read_input_tokens": cached, "cache_creation_input_tokens": max(0, size - cached)}
        usage["output_tokens"] = len(json.dumps(reply)) // 4
        counts[role(body)] += 1
        dollars[role(body)] += prices.dollars(prices.PRICES[body["model"].removeprefix("claude-")], usage)
    for name in counts:
        print(f"  {name}: {counts[name]} requests, ${dollars[name]:.3f}")
    print(f"  for each task: {counts.total() / len(TASKS):.1f} requests, ${sum(dollars.values()) / len(TASKS):.3f}")


if __name__ == "__main__":
    tools.private_environment()
    for driver in ("harness", "lead"):
        with tempfile.TemporaryDirectory() as folder:
            print(f"driver: {driver}")
            bill(mission(folder, driver))
