"""Install harness in each way that a user can, and run a mission on the real Claude Code with each.

Also update the plugin from its first release in the middle of a mission, which needs a clone with the whole history.
Give other interpreters as arguments to try the plugin on those too. Too slow for the test suite.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from harness import __version__
from support import actors, missions, tools
from support.host import Host
from support.missions import task
from support.model import tool
from support.repos import Sandbox, write_tree

UV = Path(sys.executable).with_name("uv")
TASKS = [task("T1"), task("T2", "T1")]
LEAD = actors.cast(actors.lead)
FIRST_RELEASE = "6cc544129b07c0a082b72aafeb1763bab58f0dc4"  # 0.1.0


def user(folder, python):
    """A user with a space in their paths, one interpreter and nothing of harness's."""
    box = Sandbox(folder / "a user", name="my project")
    host = Host(box, plugin=None)
    (box.home / "bin").mkdir()
    (box.home / "bin/python3").symlink_to(os.path.realpath(python))
    registry = {name: value for name, value in os.environ.items() if "CERT" in name or name.startswith(("PIP_", "UV_"))}
    box.env |= registry | {"PATH": f"{box.home}/bin:/usr/bin:/bin"}
    del box.env["HARNESS_CACHE"]
    box.git("clone", "-q", tools.ROOT, box.folder / "source")
    missions.set_up(box, worker=None, gates={"lint": missions.NO_BAD, "security": {"agent": "reviewer-security"}})
    write_tree(box.folder, {"plan.yaml": {"title": "Test", "tasks": TASKS}})
    return box, host


def must(box, *argv):
    done = box.run(argv, timeout=900)
    assert done.status == 0, f"{argv}: {done.text}"
    return done.out


def as_plugin(box, host, marketplace):
    must(box, host.claude, "plugin", "marketplace", "add", marketplace)
    must(box, host.claude, "plugin", "install", "harness@harness")

    def prepare():
        yield from actors.ok(actors.bash("harness init --yes"))
        yield from actors.ok(actors.bash("harness plan ../plan.yaml"))

    host.run(actors.cast(prepare), "/harness:init", "--allowedTools=Bash(harness *)", "--max-turns=2", timeout=900)
    box.commit()


def from_a_folder(box, host):
    as_plugin(box, host, box.folder / "source")
    host.run(LEAD, "/harness:resume", timeout=900)


def marketplace_with_a_git_url(box):
    """Claude Code runs such a plugin from a copy for each version, and a folder's plugin from the folder itself."""
    entry = {"name": "harness", "source": {"source": "url", "url": f"file://{box.folder / 'source'}"}}
    listing = {"name": "harness", "owner": {"name": "Dev"}, "plugins": [entry]}
    write_tree(box.folder, {"market/.claude-plugin/marketplace.json": listing})
    return box.folder / "market"


def from_a_git_url_then_removed(box, host):
    as_plugin(box, host, marketplace_with_a_git_url(box))
    host.run(LEAD, "/harness:resume", timeout=900)
    must(box, host.claude, "plugin", "uninstall", "harness@harness")
    shutil.rmtree(box.home / ".cache/harness")

    def commit_on_main():
        yield from actors.ok(actors.bash("git commit --allow-empty -m Free"))

    host.run(actors.cast(commit_on_main), "go", "--allowedTools=Bash(git commit *)")
    assert box.git("log", "-1", "--format=%s") == "Free"


def stop_half_way(box, host):
    """With the first release: T1 merges, and the user stops the mission while T2 has a file that is not committed."""

    def worker(opening):
        name, _, workspace, _ = yield from actors.claim(opening)
        if name == "T1":
            yield from actors.deliver(name, workspace, {"T1.txt": "before the update\n"})
        else:
            yield from actors.ok(tool("Write", file_path=f"{workspace}/draft.txt", content="before the update\n"))
            must(box, box.folder / "source/bin/harness", "stop")

    def reviewer(opening):
        yield from actors.ok(actors.bash(f"harness brief {actors.ticket(opening)}"))
        yield from actors.ok(actors.report(actors.ticket(opening)))

    host.run(actors.cast(actors.lead, worker, reviewer), "/harness:resume", timeout=900)
    assert "T1.txt" in missions.on_main(box) and "T2.txt" not in missions.on_main(box)


def update_during_a_mission(box, host, marketplace):
    source = box.folder / "source"
    today = box.git("rev-parse", "HEAD", cwd=source)
    box.git("reset", "-q", "--hard", FIRST_RELEASE, cwd=source)
    as_plugin(box, host, marketplace)
    stop_half_way(box, host)

    box.git("merge", "-q", "--ff-only", today, cwd=source)
    must(box, host.claude, "plugin", "marketplace", "update", "harness")
    said = must(box, host.claude, "plugin", "update", "harness@harness")
    assert __version__ in must(box, host.claude, "plugin", "list"), said

    with host.terminal(actors.cast(lambda: (yield "Noted."))) as terminal:
        terminal.type("/harness:resume")
        missions.until(lambda: "T2.txt" in missions.on_main(box), 300)
        terminal.see("Noted.")
    assert '"state": "complete"' in must(box, source / "bin/harness", "status", "--json", "m1")
    assert box.git("show", "main:T1.txt") == "before the update"
    assert box.git("log", "--all", "--format=%h", "--", "draft.txt"), "the stopped worker's file was lost"


def updated_from_a_folder(box, host):
    update_during_a_mission(box, host, box.folder / "source")


def updated_from_a_git_url(box, host):
    update_during_a_mission(box, host, marketplace_with_a_git_url(box))


def as_command(box, host, source):
    must(box, UV, "tool", "install", "--python", box.home / "bin/python3", source)
    shutil.rmtree(box.folder / "source")
    harness = box.home / ".local/bin/harness"
    must(box, harness, "demo")
    must(box, harness, "plan", "../plan.yaml")
    with host.model(actors.cast(None)):
        must(box, harness, "run")


def from_a_wheel(box, host):
    must(box, UV, "build", "--wheel", "--out-dir", box.folder / "dist", box.folder / "source")
    as_command(box, host, *box.folder.glob("dist/*.whl"))


def command_from_a_git_url(box, host):
    as_command(box, host, f"git+{(box.folder / 'source').as_uri()}")


if __name__ == "__main__":
    plugins = (from_a_folder, from_a_git_url_then_removed, updated_from_a_folder, updated_from_a_git_url)
    ways = (*plugins, from_a_wheel, command_from_a_git_url)
    for way, python in [*((way, sys.executable) for way in ways), *((from_a_folder, other) for other in sys.argv[1:])]:
        with tempfile.TemporaryDirectory() as folder:
            box, host = user(Path(folder), python)
            way(box, host)
            assert {"T1.txt", "T2.txt"} <= missions.on_main(box)
            missions.assert_tidy(box)
        version = subprocess.check_output([python, "--version"], text=True).strip()
        print(f"ok: {way.__name__.replace('_', ' ')}, {version}, uid {os.getuid()}", flush=True)
