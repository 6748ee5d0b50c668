"""Install harness in each way that a user can, and run a mission on the real Claude Code with each.

Give other interpreters as arguments to try the plugin on those too. Too slow for the test suite.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import actors, missions, tools
from support.host import Host
from support.missions import task
from support.repos import Sandbox, write_tree

UV = Path(sys.executable).with_name("uv")
TASKS = [task("T1"), task("T2", "T1")]
LEAD = actors.cast(actors.lead)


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


def from_a_git_url_then_updated_and_removed(box, host):
    source = box.folder / "source"
    entry = {"name": "harness", "source": {"source": "url", "url": f"file://{source}"}}
    listing = {"name": "harness", "owner": {"name": "Dev"}, "plugins": [entry]}
    write_tree(box.folder, {"market/.claude-plugin/marketplace.json": listing})
    as_plugin(box, host, box.folder / "market")
    host.run(lambda _: (yield "stopped"), "/harness:stop")
    for name in (".claude-plugin/plugin.json", "src/harness/__init__.py"):
        (source / name).write_text((source / name).read_text().replace('"0.', '"99.'))
    box.commit(cwd=source)
    assert "99." in must(box, host.claude, "plugin", "update", "harness@harness")
    host.run(LEAD, "/harness:resume", timeout=900)
    must(box, host.claude, "plugin", "uninstall", "harness@harness")
    shutil.rmtree(box.home / ".cache/harness")

    def commit_on_main():
        yield from actors.ok(actors.bash("git commit --allow-empty -m Free"))

    host.run(actors.cast(commit_on_main), "go", "--allowedTools=Bash(git commit *)")
    assert box.git("log", "-1", "--format=%s") == "Free"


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
    ways = (from_a_folder, from_a_git_url_then_updated_and_removed, from_a_wheel, command_from_a_git_url)
    for way, python in [*((way, sys.executable) for way in ways), *((from_a_folder, other) for other in sys.argv[1:])]:
        with tempfile.TemporaryDirectory() as folder:
            box, host = user(Path(folder), python)
            way(box, host)
            assert {"T1.txt", "T2.txt"} <= missions.on_main(box)
            missions.assert_tidy(box)
        version = subprocess.check_output([python, "--version"], text=True).strip()
        print(f"ok: {way.__name__.replace('_', ' ')}, {version}, uid {os.getuid()}", flush=True)
