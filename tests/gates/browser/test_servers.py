"""Where the app runs: the work's own server, an address, or a preview. And what is left afterwards."""

import json
import signal
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from support import tools
from support.host import Host
from support.model import bash
from support.tools import HARNESS
from support.web import SITE, alive, eventually, example, gate, processes, qa, scenario, verdicts

OTHER = scenario("HP-other", "open: /other.html", "see: Other page")


@pytest.fixture
def site():
    """Starts a server that harness knows nothing about."""
    servers = []

    def start(port=0):
        servers.append(HTTPServer(("127.0.0.1", port), partial(SimpleHTTPRequestHandler, directory=SITE)))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        return servers[-1].server_port

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def start_qa(web):
    return subprocess.Popen([HARNESS, "qa"], cwd=web.root, env=web.env, stdout=subprocess.PIPE, text=True)


def test_a_decoy_on_the_port_is_refused(web, site):
    port = web.folder / "port"
    web.opt_in(OTHER, gates=gate(serve=f"echo $PORT > {port}.tmp; mv {port}.tmp {port}; sleep 300"))
    run = start_qa(web)
    assert eventually(port.exists)
    site(int(port.read_text()))  # it serves exactly what the scenario wants to see
    assert "did not start, so QA refused it" in run.communicate()[0]
    assert run.returncode == 2
    assert not processes(web)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"serve": "echo no database; exit 7"}, "exited 7.\nno database"),
        (
            {"serve": "echo compiling; sleep 300", "start_timeout": 1},
            "did not answer on $PORT within 1 seconds.\ncompiling",
        ),
        ({"seed": "echo no table; exit 1"}, "exited 1.\nno table"),
    ],
)
def test_a_server_that_never_gets_ready_is_a_set_up_error_with_its_log(web, options, expected):
    web.opt_in(example("HP-add"), gates=gate(**options))
    report = qa(web, expect=2)
    assert (report["status"], report["findings"]) == ("error", [])
    assert expected in report["summary"]
    assert not processes(web)


@pytest.mark.parametrize(
    ("variable", "program", "expected"),
    [
        ("HARNESS_AGENT_BROWSER", None, "npm install -g --ignore-scripts agent-browser@0.41.2"),
        ("HARNESS_AGENT_BROWSER", "#!/bin/sh\necho agent-browser 0.27.0", "says 'agent-browser 0.27.0'"),
        ("AGENT_BROWSER_EXECUTABLE_PATH", None, "install Chromium with"),
        ("AGENT_BROWSER_EXECUTABLE_PATH", "#!/bin/sh\necho libnss3.so is missing >&2; exit 127", "libnss3.so"),
    ],
)
def test_a_missing_browser_is_a_set_up_error(web, variable, program, expected):
    web.opt_in(example("HP-add") | ({"program": program} if program else {}), gates=gate())
    assert expected in qa(web, expect=2, env={variable: str(web.root / "program")})["summary"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_no_server_or_browser_outlives_a_killed_run(web, how):
    log = web.folder / "requests"
    serve = (
        f'{sys.executable} -c \'import os; os.setsid(); import runpy; runpy.run_path("server.py", None, "__main__")\''
    )
    waiting = scenario("HP-wait", "open: /", "see: Never")
    web.opt_in(example() | waiting, gates=gate(serve=f"{serve} 2> {log} &", step_timeout=300))
    run = start_qa(web)
    assert eventually(lambda: log.exists() and "/api/items" in log.read_text())
    started = processes(web)
    assert any("chrom" in each.name() for each in started if each.is_running())
    run.send_signal(how)
    run.communicate()
    assert eventually(lambda: not alive(started) and not processes(web))


def test_a_browser_that_dies_is_not_the_fault_of_the_work(web):
    log = web.folder / "requests"
    waiting = scenario("HP-wait", "open: /", "see: Never")
    web.opt_in(example() | waiting, gates=gate(serve=f"python3 server.py 2> {log}", step_timeout=3))
    run = start_qa(web)
    assert eventually(lambda: log.exists() and "/api/items" in log.read_text())
    for each in processes(web):
        if "chrom" in each.name() and "agent-browser" in each.parent().name():
            each.kill()
    assert "The browser stopped working" in run.communicate()[0]
    assert run.returncode == 2


def test_url_names_an_environment_for_the_branch(web, site):
    port = site()
    web.opt_in(OTHER, gates=gate(url="http://127.0.0.1:$HARNESS_BRANCH_SLUG/"))
    web.git("switch", "-qc", f"_{port}")
    assert verdicts(qa(web)) == {"HP-other desktop": "passed"}


def test_an_app_that_the_user_started_is_neither_served_nor_seeded(web, site):
    web.opt_in(OTHER, gates=gate(serve="exit 1", seed="exit 1"))
    assert verdicts(qa(web, "--url", f"http://127.0.0.1:{site()}")) == {"HP-other desktop": "passed"}


def test_a_preview_is_deployed_and_torn_down(web, site):
    url, log = f"http://127.0.0.1:{site()}", web.folder / "log"
    deploy = f"echo up $HARNESS_BRANCH >> {log}; echo Inspect: http://localhost:1/build; echo Ready at {url}."
    web.opt_in(OTHER, gates=gate(deploy=deploy, teardown=f"echo down $HARNESS_URL >> {log}"))
    assert verdicts(qa(web)) == {"HP-other desktop": "passed"}
    assert log.read_text() == f"up main\ndown {url}\n"


def test_a_deploy_whose_result_is_unknown_is_not_repeated_until_it_is_torn_down(web):
    log, works = web.folder / "log", web.folder / "works"
    deploy = f"echo up >> {log}; test -e {works} || sleep 300"
    web.opt_in(OTHER, gates=gate(deploy=deploy, teardown=f"test -e {works} && echo down >> {log}"))
    run = start_qa(web)
    assert eventually(lambda: log.exists() and log.read_text())
    run.kill()
    run.communicate()
    assert "may still be deployed" in qa(web, expect=2)["summary"]
    assert log.read_text() == "up\n"
    works.touch()
    assert "printed no address" in qa(web, expect=2)["summary"]
    assert log.read_text() == "up\ndown\nup\ndown\n"


def test_inside_the_bash_sandbox_the_error_names_the_setting_that_makes_it_work(web):
    tools.system("bwrap", "bubblewrap")
    tools.system("socat")
    web.opt_in(example("VIS-home"), gates=gate())
    host, heard = Host(web), []

    def session(opening):
        heard.append((yield bash("harness qa")).text)
        yield "done"

    for network in ({}, {"allowAllUnixSockets": True}):
        sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False, "network": network}
        host.run(session, "Run QA", "--allowedTools=Bash(harness *)", f"--settings={json.dumps({'sandbox': sandbox})}")
    assert "sandbox.network.allowAllUnixSockets" in heard[0]
    assert "1 passed" in heard[1]
