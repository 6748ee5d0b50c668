"""The hook that holds compound-skillflow to one file, and what a transcript may put in it."""

import json
import re
from datetime import datetime, timezone

import pytest

from harness.system.store import Store
from support import actors, missions, nights
from support.host import Host
from support.missions import task
from support.model import bash, tool
from support.nights import finding, play, script, typed
from support.repos import write_tree

SECRETS = {
    "export DB_PASSWORD={}": "correcthorsebattery",
    "curl -H 'Authorization: Bearer {}' localhost": "9f8e7d6c5b4a39281706",
    "psql postgres://app:{}@db/app": "tr0ub4dor",
    '{{"api_key": "{}"}}': "k-1234567890abcdef",
    "mysql --password {}": "hunter2hunter2",
    "echo {}": f"ghp_{'a1B2' * 9}",
    "cat .env # {}": "swordfish-9000-swordfish",
}


@pytest.fixture
def finished(box):
    nights.set_up(box, files={".gitignore": ".env\n"}, copy=[".env"])
    box.write({".env": "API_TOKEN=swordfish-9000-swordfish\n"})
    script(box, "T1-1", review=[finding("P1", "It logs hunter2hunter2 in clear.", "T1.txt", 1)])
    play(box, task("T1"))
    return box


def begin(box):
    return re.search(r"Drafted (\S+)", typed(box, "compound-skillflow")["systemMessage"])[1]


def allowed(box, name, session="s1", turn="p1", **given):
    done = box.hook("PreToolUse", session=session, prompt_id=turn, tool_name=name, tool_use_id="t", tool_input=given)
    assert done.status in (0, 2) and "not working" not in done.err, done.text
    return done.status == 0


def test_the_turn_writes_one_file_and_no_other_session_or_turn_is_held(finished):
    box, file = finished, begin(finished)
    assert allowed(box, "Edit", file_path=file, old_string="a", new_string="The token: is required.")
    assert allowed(box, "Bash", command="harness learn m1 --evidence | head -50")
    for other in ("docs/solutions/second.md", ".harness/kb/a.md", "README.md"):
        assert not allowed(box, "Write", file_path=str(box.root / other), content="x")
    for command in (f"echo x >> {file}", 'python3 -c \'open("a", "w")\'', f"harness apply {file}", "git commit -am x"):
        assert not allowed(box, "Bash", command=command)
    assert not allowed(box, "Agent", subagent_type="general-purpose", prompt="Edit README.md")
    assert not allowed(box, "mcp__files__put", path="a")
    assert allowed(box, "Write", session="s2", file_path=str(box.root / "README.md"), content="x")

    reason = box.hook("Stop", prompt_id="p1").json["reason"]
    assert "failures[0].cause" in reason and "lessons[0].text" in reason and "Say what happened" in reason
    assert "not finished" in box.hook("Stop", prompt_id="p1").json["systemMessage"]
    assert allowed(box, "Write", file_path=str(box.root / "README.md"), content="x")
    # A turn that is interrupted has no Stop.
    typed(box, "compound-skillflow")
    assert not allowed(box, "Bash", command="make")
    assert allowed(box, "Bash", turn="p2", command="make")
    # Nor need it have called a tool.
    typed(box, "compound-skillflow", prompt_id="p3")
    assert allowed(box, "Bash", turn="p4", command=f"harness apply {file}")


def test_secrets_in_a_transcript_reach_neither_the_digest_nor_the_file(finished):
    box, store = finished, Store(finished.root / ".git/harness")
    store.log("usage", "m1", "T1", agent="a1", session_id="child")
    now = datetime.fromtimestamp(store.events("m1")[-1].at, timezone.utc).isoformat()
    lines = ["not json", '{"type": "summary"}']
    for number, (form, secret) in enumerate(SECRETS.items()):
        call = {"type": "tool_use", "id": str(number), "name": "Bash", "input": {"command": form.format(secret)}}
        result = {
            "type": "tool_result",
            "tool_use_id": str(number),
            "is_error": True,
            "content": f"{'.' * 285}{secret}",
        }
        for kind, block in (("assistant", call), ("user", result)):
            lines.append(json.dumps({"type": kind, "timestamp": now, "message": {"content": [block]}}))
    lines.append(
        json.dumps({"type": "user", "timestamp": "2001-01-01T00:00:00Z", "message": {"content": "Other work"}})
    )
    write_tree(box.home, {".claude/projects/any/child.jsonl": "\n".join(lines)})

    file = begin(box)
    evidence = box.harness("learn", "--evidence").out
    assert "T1 worker, attempt 1: 7 tool calls, 7 failed" in evidence and "Other work" not in evidence
    text = (box.root / file).read_text()
    assert "It logs [secret] in clear." in text
    assert not [secret for secret in SECRETS.values() if secret[:7] in evidence + text]
    assert not allowed(box, "Write", file_path=file, content="The password was tr0ub4dor.")
    write_tree(box.root, {file: text + "Put together from two edits: correcthorsebattery"})
    box.hook("Stop", prompt_id="p1")
    assert "correcthorse" not in (box.root / file).read_text()


def test_on_the_real_host_a_transcript_is_digested_one_file_is_written_and_reviewers_are_tried(box):
    host = Host(box)
    missions.set_up(box, worker=None, gates={"security": {"agent": "reviewer-security"}})
    missions.plan(box)

    def worker(opening):
        name, _, workspace, _ = yield from actors.claim(opening)
        yield bash("git show no-such-thing-DB_PASSWORD=tr0ub4dor99")
        yield from actors.deliver(name, workspace, {"cart.py": "LIMIT = 3\n"})

    def reviewer(opening):
        task = actors.ticket(opening)
        injected = "SELECT" in (yield from actors.ok(bash(f"harness brief {task}")))
        yield from actors.ok(actors.report(task, *[finding("P0", "Injection.", "cart.py", 5)] * injected))

    def learner():
        evidence = yield from actors.ok(bash("harness learn m1 --evidence"))
        assert "failed: Bash git show no-such-thing-DB_PASSWORD=[secret]" in evidence, evidence
        (file,) = map(str, box.root.glob("docs/solutions/*"))
        assert "this turn changes only" in (yield tool("Write", file_path=file + "2.md", content="x")).text
        yield from actors.ok(tool("Read", file_path=file))
        edit = {"file_path": file, "old_string": "## What happened"}
        assert "holds a secret" in (yield tool("Edit", **edit, new_string="It was tr0ub4dor99")).text
        assert "Say what happened" in (yield "That will do.").said
        yield from actors.ok(tool("Edit", **edit, new_string="## What happened\nA slip."))

    def auditor():
        said = yield from actors.ok(bash("harness audit --plant", timeout=600000))
        assert re.search(r"security +1/1 \(100%\) +0/1", said), said

    with host.model(actors.cast(None, worker, reviewer)):
        box.harness("run")
    host.run(actors.cast(learner), "/harness:compound-skillflow m1")
    box.harness("learn", "--check")
    assert len(box.git("status", "--porcelain", "-uall").splitlines()) == 1
    host.run(actors.cast(auditor, reviewer=reviewer), "/harness:audit --plant")
    assert box.harness("stats", "--json").json["reviewers"][0]["faults"] == {"security": {"caught": 1, "of": 1}}
