"""Processor time of each command and hook, on a small mission and on a large one.

Given the path of a repository with Python files, it uses a clone of that instead, and runs none of its code.
"""

import json
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import timing

from harness.cli.overview import GROUPS
from support import missions, tools
from support.repos import Sandbox

# These need a model, a browser, GitHub or a project's own program.
NOT_TIMED = {"act", "apply", "ci", "contract", "demo", "evaluate", "loop", "qa", "results", "review", "try", "watch"}
REPEATABLE = (
    *("--help", "next --json", "status", "status --json", "status --line", "status T0", "brief T0", "note H x"),
    *("brief H --gate review", "show H", "show H --grep import", "guidance worker src", "graph", "validate"),
    *("explain ls", "receipt", "stats", "audit", "report --html ../report.html", "doctor"),
)
WORKER = {"agent_id": "w1", "agent_type": "harness:worker"}
EVENTS = {
    "SessionStart": {},
    "UserPromptSubmit": {"prompt": "Commit it."},
    "UserPromptExpansion": {"command_name": "harness:status", "env": {"CLAUDE_CODE_SESSION_ATTENDED": "1"}},
    "PreToolUse, a harness call": {"tool_name": "Bash", "tool_input": {"command": "harness next --json"}},
    "PreToolUse, a worker's edit": {"tool_name": "Write", "tool_input": {"file_path": "/tmp/notes"}, **WORKER},
    "PreToolUse, a git command": {"tool_name": "Bash", "tool_input": {"command": "git add -A && git commit -m x"}},
    "PermissionRequest": {"tool_name": "Bash", "tool_input": {"command": "git log"}, **WORKER},
    "PostToolUse": {"tool_name": "Agent", "tool_response": {"agentId": "w1"}},
    "PostToolBatch": {"tool_calls": [{"tool_name": "Agent"}], "env": {"CLAUDE_CODE_SESSION_ID": "s1"}},
    "SubagentStart": {"env": {"CLAUDE_CODE_SESSION_ID": "s1"}, **WORKER},
    "SubagentStop": WORKER,
    "Stop": {},
    "ConfigChange": {},
    "PreCompact": {},
    "StopFailure": {"error": "server_error", **WORKER},
    "SessionEnd": {},
}


class Sweep:
    def __init__(self, box):
        self.box, self.times = box, {}

    def command(self, line, note="", samples=1, **options):
        call = partial(self.box.person, *line.split(), timeout=900, **options)
        self.times[line + note] = timing.seconds(call, samples)

    def mission(self, tasks, merged):
        """Some tasks merge. H then fails, with all the others behind it."""
        names = [f"T{n}" for n in range(tasks)]
        first = [missions.task(name) for name in names[:merged]]
        held = missions.task("H", *names[:merged], verify="false")
        rest = [missions.task(name, "H") for name in names[merged:]]
        self.times["plan"] = timing.seconds(partial(missions.plan, self.box, *first, held, *rest))
        run = partial(self.box.harness, "run", expect=1, timeout=900)
        self.times["run, for each merged task"] = timing.seconds(run) / merged
        self.command("learn")
        self.box.git("clean", "-fdq")  # its draft is not valid until someone has filled it in

    def by_hand(self):
        """A repair of H that edits source and fails again."""
        self.command("approve H --repairs 1")
        self.command("claim H")
        workspace = self.box.git("worktree", "list", "--porcelain").split("worktree ")[-1].splitlines()[0]
        self.edit_source(workspace)
        self.command("submit H", cwd=workspace)
        self.command("step", expect=None)

    def in_a_session(self):
        self.box.person("approve", "H", "--repairs", "1", expect=None)
        self.box.hook("UserPromptExpansion", command_name="harness:resume", command_args="")
        for line in REPEATABLE:
            self.command(line, samples=3, expect=None if line == "doctor" else 0)
        for name, event in EVENTS.items():
            send = partial(self.box.hook, name.partition(",")[0], **event)
            self.times[f"hook {name}"] = timing.seconds(send, 1 if name == "SessionEnd" else 3)
        for line in ("stop", "resume", "stop", "off 1m timing", "off 0"):
            self.command(line)

    def one_change(self):
        self.box.git("switch", "-qc", "topic")
        self.edit_source(self.box.root)
        self.command("check")
        self.command("check", ", unchanged", samples=3)
        self.command("merge")
        self.box.git("switch", "-q", "main")
        self.command("prototype idea")
        self.command("prototype idea --discard")
        self.command("iterate Rename --plan rename", expect=3)

    def edit_source(self, folder):
        sources = self.box.git("ls-files", "*.py").splitlines()
        for name in sources[:: len(sources) // 3]:
            with Path(folder, name).open("a") as file:
                file.write("\nTIMED = 1\n")
        self.box.commit(cwd=folder)


def made_up(files):
    def fill(box):
        box.commit({f"src/p{n // 100}/m{n}.py": f"import m{n // 2}\n" + f"VALUE = {n}\n" * 40 for n in range(files)})

    return fill


def cloned(source):
    def fill(box):
        objects = box.git("rev-parse", "--path-format=absolute", "--git-path", "objects", cwd=source)
        box.write({".git/objects/info/alternates": f"{objects}\n"})
        box.git("config", "core.alternateRefsCommand", "true")  # or git would read the source's refs, as no clone does
        box.git("reset", "-q", "--hard", box.git("rev-parse", "HEAD", cwd=source))

    return fill


def measure(box, fill, tasks, merged):
    fill(box)
    sweep = Sweep(box)
    sweep.times["init"] = timing.seconds(partial(box.harness, "init", expect=3))  # with nobody to ask, it only proposes
    entry = {".harness/kb/style.md": "---\ntitle: Style\npaths: ['*.py']\n---\nKeep it short.\n"}
    missions.set_up(box, reviewer=missions.APPROVE, gates={"nothing": {"run": "true"}}, files=entry)
    sweep.mission(tasks, merged)
    sweep.by_hand()
    sweep.in_a_session()
    sweep.one_change()
    return sweep.times


def require_all(timed):
    commands = {name for group in GROUPS.values() for name in group} - NOT_TIMED
    events = json.loads((tools.ROOT / "hooks/hooks.json").read_text())["hooks"]
    missing = {*commands, *events} - {re.match(r"(?:hook )?([\w-]+)", name)[1] for name in timed}
    assert not missing, f"not timed: {sorted(missing)}"


if __name__ == "__main__":
    tools.private_environment()
    # How the repository is filled, the tasks, and how many of them merge.
    cases = {"small": (made_up(50), 6, 3), "large": (made_up(20000), 2000, 20)}
    if sys.argv[1:]:
        cases = {"clone": (cloned(Path(sys.argv[1]).resolve()), 30, 10)}
    columns = {}
    for title, case in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            columns[title] = measure(Sandbox(folder), *case)
    names = next(iter(columns.values()))
    print(f"{'ms':40}", *(f"{title:>8}" for title in columns))
    for name in names:
        print(f"{name:40}", *(f"{times[name] * 1000:8.0f}" for times in columns.values()))
    require_all(names)
