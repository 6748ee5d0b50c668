"""Processor time of `next`, `claim` and `status --json` against a bare interpreter, as the plan grows."""

import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import timing

from support import missions, tools
from support.repos import Sandbox

SAMPLES = 21
CASES = ((100, 0), (1000, 0), (10000, 0), (1000, 20))  # tasks, and entries in the knowledge base


def seconds(box, argv, cwd=None):
    quiet = {"stdin": subprocess.DEVNULL, "capture_output": True}
    return timing.seconds(lambda: subprocess.run(argv, cwd=cwd or box.root, env=box.env, check=True, **quiet))


def as_subagent(box, name):
    """The call as a worker makes it: in the worktree that Claude Code made, with the token that the hook added."""
    folder = box.root / f".claude/worktrees/agent-{name}"
    box.git("worktree", "add", "-q", "-b", f"worktree-agent-{name}", folder)
    call = {"tool_name": "Bash", "tool_input": {"command": f"harness claim {name}"}}
    answer = box.hook("PreToolUse", cwd=folder, agent_id=name, agent_type="harness:worker", **call).json
    return [tools.HARNESS, *shlex.split(answer["hookSpecificOutput"]["updatedInput"]["command"])[1:]], folder


def measure(folder, size, entries):
    box = Sandbox(folder)
    # Not whole folders, which are matched more quickly than other patterns.
    pages = {f".harness/kb/p{n}.md": f"---\npaths: [src/p{n}/*.py]\n---\nKeep it short.\n" for n in range(entries)}
    missions.set_up(box, budgets={"workers": 64}, files=pages)
    spec = {"criteria": ["It does what its title says, and a test shows it."], "paths": ["src/p0/**", "tests/**"]}
    needs = [[f"T{n - 50}"] if n >= 50 else [] for n in range(size)]
    missions.plan(box, *(missions.task(f"T{n}", *needs[n], **spec) for n in range(size)))
    (python,) = (box.folder / "cache").glob(f"env-{(tools.ROOT / 'requirements.txt').read_text().split()[1]}/python")
    times = {}
    for sample in range(SAMPLES):
        commands = {
            "bare": ([python, "-I", "-S", "-c", "pass"],),
            "next": ([tools.HARNESS, "next", "--json"],),
            "status": ([tools.HARNESS, "status", "--json"],),
            "claim": ([tools.HARNESS, "claim", f"T{sample}"],),
            "claim in a subagent": as_subagent(box, f"T{SAMPLES + sample}"),
        }
        for name, call in commands.items():
            times.setdefault(name, []).append(seconds(box, *call))
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    figures = (f"{name} {value * 1000:.0f} ms ({value / medians['bare']:.1f}x)" for name, value in medians.items())
    print(f"{size} tasks, {entries} entries: {', '.join(figures)}")


if __name__ == "__main__":
    tools.private_environment()
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            measure(folder, *case)
