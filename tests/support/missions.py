"""Missions whose workers and reviewers are shell programs."""

import os
import shlex
import signal
import sqlite3
import subprocess
import time

import psutil

from support.repos import write_tree
from support.tools import HARNESS

COMMIT = 'git add -A && git commit -qm "Build $HARNESS_TASK"'
WORKER = f'echo "$HARNESS_ATTEMPT" > "$HARNESS_TASK.txt" && {COMMIT}'
APPROVE = "echo 'verdict: approve'"
# Fails while any file says BAD, and names the line, so that two failures differ when their lines do.
NO_BAD = {"run": "! git grep -n BAD -- '*.txt'"}


def task(name, *needs, **fields):
    return {"id": name, "title": f"Build {name}", "kind": "chore", "needs": list(needs), **fields}


DIAMOND = [task("T1"), task("T2", "T1"), task("T3", "T1"), task("T4", "T1"), task("T5", "T2", "T3", "T4")]


def set_up(box, worker=WORKER, reviewer=None, gates=None, files=None, **config):
    """Opt in with programs for roles and no need for approval. `reviewer` adds the agent gate `review`."""
    gates = {"lint": NO_BAD} if gates is None else dict(gates)
    roles = {"worker": {"command": worker}} if worker else {}
    if reviewer:
        gates.setdefault("review", {"agent": "critic"})
        roles["critic"] = {"command": reviewer}
    box.env["OUT"] = str(box.folder)  # where the programs leave things for the test
    box.opt_in(files, **{"gates": gates, "roles": roles, "approvals": {"plan": "auto"}, **config})


def with_unpushed_merge(box):
    """A remote, and one change that has come through the door and is not on it."""
    set_up(box)
    origin = box.folder / "origin.git"
    box.git("init", "-q", "--bare", "-b", "main", origin)
    box.git("remote", "add", "origin", origin)
    box.git("push", "-qu", "origin", "main")
    box.write({"README.md": "Hello\n"})
    box.harness("merge", "-m", "Greet")
    return origin


def plan(box, *tasks, expect=0, **fields):
    write_tree(box.folder, {"plan.yaml": {"title": "Test", "tasks": list(tasks or [task("T1")]), **fields}})
    return box.harness("plan", box.folder / "plan.yaml", expect=expect)


def status(box, *name):
    return box.harness("status", "--json", *name).json


def states(box, *name):
    return {entry["id"]: entry["state"] for entry in status(box, *name)["tasks"]}


def attempts(box, *name):
    return {entry["id"]: entry["attempts"] for entry in status(box, *name)["tasks"]}


def actions(box, *name):
    return box.harness("next", "--json", *name).json["actions"]


def events(box, kind):
    """(task, data as JSON text, time) for each stored event of a kind."""
    with sqlite3.connect(box.root / ".git/harness/state.db") as db:
        return db.execute("SELECT task, data, at FROM events WHERE kind = ? ORDER BY number", (kind,)).fetchall()


def call(box, command, *, cwd=None, stdin="", expect=0, **who):
    """A Bash call as Claude Code makes it: through the hook, then with the hook's rewriting."""
    done = box.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}, cwd=cwd, **who)
    argv = shlex.split(done.json["hookSpecificOutput"]["updatedInput"]["command"])
    return box.harness(*argv[1:], cwd=cwd, stdin=stdin, expect=expect, env={"CLAUDECODE": "1"})


def claim(box, name, **options):
    """Claim by hand, and return the workspace."""
    brief = box.harness("claim", name, **options).out
    return next(line.removeprefix("- Work only in ") for line in brief.splitlines() if "Work only in" in line)


def build(box, name, files=None):
    """Claim, commit and submit by hand."""
    workspace = claim(box, name)
    box.commit(files or {f"{name}.txt": "done\n"}, cwd=workspace)
    box.harness("submit", name, cwd=workspace)


def on_main(box):
    return set(box.git("ls-tree", "-r", "--name-only", box.branch).splitlines())


def assert_tidy(box):
    assert box.git("status", "--porcelain") == ""
    assert len(box.git("worktree", "list").splitlines()) == 1
    assert box.git("branch", "--format=%(refname:short)") == box.branch


def spawn(box, *args):
    """Start bin/harness without waiting for it."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([HARNESS, *args], cwd=box.root, env=box.env, text=True, preexec_fn=_hear_hang_ups, **pipes)


def _hear_hang_ups():
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup


def hand_over(box):
    """Type /harness:resume in a Claude Code that this process stands in for. Returns the driver that it starts."""
    host = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_PID": str(os.getpid())}
    said = box.hook("UserPromptExpansion", env=host, command_name="harness:resume", command_args="").text
    assert "Harness drives" in said or "is complete" in said, said
    drivers = (each for each in programs(box) if "harness.driver.background" in " ".join(each.info["cmdline"]))
    return min(drivers, key=psutil.Process.create_time, default=None)


def programs(box):
    """Everything that was started in this test's environment and is still alive."""
    alive = (each for each in psutil.process_iter(["environ", "status", "cmdline"]) if each.info["status"] != "zombie")
    return [each for each in alive if (each.info["environ"] or {}).get("OUT") == str(box.folder)]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
