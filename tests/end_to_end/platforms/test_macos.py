"""macOS, as far as Linux can imitate it: a sandbox that refuses `bind`, hidden environments, and Python 3.9."""

import sys

import psutil
import pytest

from harness.system import reaper
from support import macos, missions, web
from support.repos import write_tree

# Perl writes a title over its environment, as nginx, Redis and Puma do.
TITLED = 'perl -e \'$0 = "x" x 100000; setpgrp; open F, ">>$ARGV[0]"; print F "$$\\n"; close F; sleep 100\''
PYTHON_39 = '#!/bin/sh\ncase $3 in *"version_info < (3, 10)"*) exit 1 ;; esac\necho built by 3.9 >&2\n'
PYTHON_312 = '#!/bin/sh\n[ "$2" = -c ] || { echo "built by $0" >&2; exit 1; }\n'


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_gates_and_workers_run_where_bind_is_refused(box):
    macos.refuse(box, macos.BIND)
    missions.set_up(box, gates={"port": {"run": 'test "$PORT" -ge 20000'}})
    missions.plan(box)
    box.harness("run")
    assert "T1.txt" in missions.on_main(box)


def test_the_browser_gate_names_the_setting_that_lets_a_server_listen(box):
    macos.refuse(web.with_browser(box), macos.BIND)
    box.opt_in(web.example("HP-add"), gates=web.gate())
    report = web.qa(box, expect=2)
    assert "allowLocalBinding" in report["summary"] and not report["findings"]


def test_the_browser_gate_knows_a_server_that_hides_its_environment(box):
    files = web.scenario("HP-page", "open: /page.html", "see: Here") | {"page.html": "<!doctype html><p>Here"}
    serve = f"env -i {sys.executable} -m http.server --bind 127.0.0.1 $PORT &"
    web.with_browser(box).opt_in(files, gates=web.gate(serve=serve))
    assert web.qa(box)["status"] == "passed"


@pytest.mark.parametrize("ending", ["kill", "time-out"])
def test_no_child_with_a_hidden_environment_outlives_its_gate(box, ending):
    macos.refuse(box, macos.ENVIRONMENTS)
    pids = box.folder / "pids"
    pids.touch()
    # The title's program has left the process group, and its parent has ended.
    gate = {"run": f"({TITLED} {pids} &); echo $$ >> {pids}; sleep 100", "timeout": 100 if ending == "kill" else 2}
    box.opt_in(gates={"slow": gate})
    box.git("switch", "-qc", "work")
    box.commit({"a.txt": "a\n"})
    with missions.spawn(box, "check") as run:
        missions.until(lambda: len(pids.read_text().split()) >= 2)
        if ending == "kill":
            run.kill()
        run.communicate()
    missions.until(lambda: all(map(has_ended, pids.read_text().split())), seconds=30)


@pytest.mark.parametrize("inside", [True, False])
def test_an_agents_server_is_known_by_its_port_and_folder(box, inside):
    listen = (
        "import socket, sys; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1]); sys.stdin.read()"
    )
    ask = f"from harness.system.reaper import *; end_started_in(Path('{box.root}'), 'w', int(input()), by_agent=True)"
    place = {"cwd": box.root if inside else box.home, "env": {}, "stdin": -1, "stdout": -1, "text": True}
    with psutil.Popen([sys.executable, "-uc", listen], **place) as server:
        port = server.stdout.readline()
        assert reaper.listeners(int(port)) == {server.pid}
        done = box.run([sys.executable, "-c", ask], stdin=port, cwd=box.home, env={"PYTHONPATH": ":".join(sys.path)})
        assert (done.err, has_ended(server.pid)) == ("", inside)


def first_start(box, files):
    """What is said on a machine whose PATH holds Python 3.9 alone."""
    write_tree(box.home, {"usr/python3": PYTHON_39, **files})
    env = {"PATH": box.home / "usr", "HARNESS_CACHE": box.home / "new", "HOMEBREW_PREFIX": box.home / "brew"}
    return box.harness("status", expect=2, env=env).err


@pytest.mark.parametrize("place", ["usr/python3.12", "brew/bin/python3", ".pyenv/versions/3.12.4/bin/python3"])
def test_a_newer_python_is_found_beside_the_systems(box, place):
    assert first_start(box, {place: PYTHON_312}) == f"built by {box.home / place}\n"


def test_uv_is_asked_for_a_python_where_there_is_none(box):
    uv = f'#!/bin/sh\n[ "$1 $3 $4" = "run --python >=3.10" ] && echo {box.home}/fetched\n'
    assert first_start(box, {".local/bin/uv": uv, "fetched": PYTHON_312}) == f"built by {box.home}/fetched\n"


def test_with_neither_one_line_says_what_to_do(box):
    said = "harness needs Python 3.10 or newer, or uv to fetch it. Install either, then run: harness doctor\n"
    assert first_start(box, {}) == said
