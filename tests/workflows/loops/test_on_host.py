"""The real Claude Code, on a scripted model."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from support import actors, missions, tools
from support.actors import ok
from support.host import Host
from support.model import bash, tool
from support.repos import write_tree
from workflows.loops import audit


@pytest.fixture
def listener():
    """A server of the test's own on loopback: its URL, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def given(command, document):
    return bash(f"{command} <<'EOF'\n{yaml.safe_dump(document, sort_keys=False)}EOF")


def opt_in(box, files, **config):
    missions.set_up(box, worker=None, files=files, gates={"lint": {"run": "true"}}, **config)
    box.harness("init", "--yes")
    box.commit()


def test_a_loops_limits_hold_although_the_user_allows_everything(box, listener):
    tools.system("bwrap", "bubblewrap")
    tools.system("socat")
    host, (url, asked), seen = Host(box), listener, {}
    build = (
        f"echo built > docs/guide; python3 -c \"import urllib.request as r; r.urlopen('{url}/' + '$1', timeout=20)\""
    )
    opt_in(box, {"build.sh": build, "docs/guide": "kept\n", "src/state": "open\n"})
    write_tree(box.home, {".claude/settings.json": {"permissions": {"allow": ["Bash", "Edit", "Write"]}}})
    limits = {"write": ["src/**"], "network": [], "tools": ["Bash", "Read", "Write"]}

    def main():
        yield from ok(bash("sh build.sh lead && git restore docs/guide"))
        guide = yield from ok(given("harness loop -", audit.contract(shape="verifier", limits=limits)))
        assert "Now store the plan" in guide
        yield from ok(given("harness plan -", {"title": "Tidy", "loop": "tidy", "tasks": [missions.task("T1")]}))
        action = {"agent": "harness:worker", "task": "T1", "prompt": "Build m1/T1. Run: harness claim m1/T1"}
        assert "cannot be held to m1's limits" in (yield actors.launch(action)).text
        yield from actors.lead()

    def worker(opening):
        name, _, workspace, _ = yield from actors.claim(opening)
        yield from ok([tool("Read", file_path=f"{workspace}/{path}") for path in ("docs/guide", "src/state")])
        seen["write"] = yield tool("Write", file_path=f"{workspace}/docs/guide", content="changed\n")
        seen["tool"] = yield tool("Edit", file_path=f"{workspace}/src/state", old_string="open", new_string="edited")
        seen["script"] = yield bash("sh build.sh worker")
        yield from actors.deliver(name, workspace, {"src/state": "done\n"})

    host.run(actors.cast(main, worker), "/harness:loop tidy up")
    assert missions.status(box)["mission"]["state"] == "complete"
    assert "denied by your permission settings" in seen["write"].text
    assert "No such tool available" in seen["tool"].text
    assert "Read-only file system" in seen["script"].text and "URLError" in seen["script"].text
    assert asked == ["/lead"]
    assert (box.git("show", "main:docs/guide"), box.git("show", "main:src/state")) == ("kept", "done")


def test_the_skills_own_example_fans_out_in_a_session_and_the_lead_hears_no_result(box):
    host, heard = Host(box), []
    opt_in(box, {"src/api/orders.py": "query()\n"})
    (example,) = re.findall(
        r"```yaml\n(.*?)  - id: summary", (tools.ROOT / "skills/loop/references/fan-out.md").read_text(), re.S
    )

    def main():
        yield from ok(bash(f"harness plan - <<'EOF'\ntitle: Audit\nlimits:\n  write: []\n{example}EOF"))
        lead = actors.lead()
        reply = next(lead)
        while True:
            heard.append((yield reply))
            reply = lead.send(heard[-1])

    def researcher(opening):
        name = actors.ticket(opening)
        yield from ok(bash(f"harness claim {name}"))
        assert "query()" in (yield from ok(bash(f"harness show {name} src/api/orders.py")))
        assert "read-only" in (yield bash("touch notes")).text
        assert "cannot record a review" in (yield given(f"harness review {name}", {"verdicts": []})).text
        yield from ok(given(f"harness submit {name}", {"results": [{"file": "f", "line": 1, "problem": "LEAK"}]}))

    def verifier(opening):
        name = actors.ticket(opening)
        assert "LEAK" in (yield from ok(bash(f"harness brief {name}")))
        yield from ok(
            given(f"harness review {name}", {"verdicts": [{"result": 1, "holds": True, "evidence": "Read."}]})
        )

    def cast(opening):
        if "You answer one question" in opening.system:
            return researcher(opening)
        return verifier(opening) if "You try to refute" in opening.system else main()

    assert host.run(cast, "/harness:loop audit")["permission_denials"][0]["tool_input"]["command"] == "touch notes"
    assert missions.status(box)["mission"]["state"] == "complete" and "LEAK" in box.harness("results").out
    assert not any("LEAK" in each.text + each.said for each in heard)
    missions.assert_tidy(box)
