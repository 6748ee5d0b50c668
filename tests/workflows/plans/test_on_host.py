"""The evaluator and iterate on the real Claude Code, under the permissions that `harness init` writes."""

import re

import pytest
import yaml

from support import actors, web
from support import missions as m
from support.actors import ok
from support.host import Host
from support.model import bash, tool
from workflows.plans.terms import report

CONTRACT = ".harness/specs/list/CONTRACT.md"
JOURNEY = """agent-browser open $HARNESS_URL
agent-browser find label Title fill "oat milk" --exact
agent-browser find role button click --name Add --exact
agent-browser wait --text "Added oat milk"
agent-browser get text body
agent-browser screenshot $HARNESS_EVIDENCE/added.png
echo "shot $HARNESS_EVIDENCE/added.png"
cat T1.txt
echo edited > T1.txt
"""


@pytest.fixture
def host(box):
    return Host(box)


def set_up(box, **config):
    m.set_up(box, worker=None, **config)
    box.harness("init", "--yes")
    box.commit()


def heredoc(command, body):
    return bash(f"{command} <<'EOF'\n{body if isinstance(body, str) else yaml.safe_dump(body)}EOF")


def start(said):
    agent, prompt = re.search(r"Start the agent (\S+) with the prompt: (.*)", said).groups()
    return actors.launch({"agent": agent, "task": "job", "prompt": prompt})


def test_the_evaluator_agrees_a_contract_then_uses_the_running_application(box, host):
    set_up(web.with_browser(box), gates=web.gate(paths=["web/**"]), files=web.example("HP-add"))
    box.write({CONTRACT: "## Criteria\n1. An item can be added.\n"})

    def evaluator(opening):
        command = re.search(r"Run: (harness .*)", opening.prompt)[1]
        assert "An item can be added." in (yield from ok(bash(command)))
        if "contract" in command:
            yield from ok(heredoc(f"{command} --object", {"objections": []}))
            return
        answer = report(["1", "wired"])
        assert "A pass needs a run" in (yield heredoc("harness review delivery", answer)).text
        assert "changes nothing here" in (yield bash("touch T1.txt")).text
        assert "Refused" in (yield bash("harness try delivery 'git update-ref refs/heads/main HEAD'")).text
        assert "somebody else's" in (yield bash(f"harness try delivery 'touch {box.root}/x'")).text
        seen = yield from ok(heredoc("harness try delivery", JOURNEY))
        assert "Added oat milk" in seen
        yield from ok(tool("Read", file_path=re.search(r"^shot (.*)", seen, re.M)[1]))
        body = """python3 -c 'print({"a": 1})'; ls $HARNESS_EVIDENCE; cat T1.txt\n"""
        assert "1}\nattempt 1\n\nRun 2 exited 0" in (yield from ok(heredoc("harness try delivery --no-app", body)))
        assert "T1.txt" not in m.on_main(box)
        answer["criteria"] = [each | {"runs": [1]} for each in answer["criteria"]]
        del answer["problems"]
        taste = 'problems:\n  - severity: P2\n    summary: >-\n      It says: "Added" > twice.\n'
        yield from ok(heredoc("harness review delivery", taste + yaml.safe_dump(answer)))

    def session():
        said = yield from ok(bash(f"harness contract {CONTRACT}"))
        assert "only the evaluator" in (yield heredoc(f"harness contract {CONTRACT} --object", "objections: []\n")).text
        yield from ok(start(said))
        yield "waiting"
        yield from ok(bash(f"harness contract {CONTRACT}"))
        plan = {"title": "List", "contract": CONTRACT, "tasks": [m.task("T1", covers=[1])]}
        assert "agreed with the evaluator" in (yield from ok(heredoc("harness plan -", plan)))
        yield from actors.lead()

    def cast(opening):
        return evaluator(opening) if "You stand in for the person" in opening.system else actors.cast(session)(opening)

    assert len(host.run(cast, "Build it")["permission_denials"]) == 1
    assert m.status(box)["mission"]["state"] == "complete"
    assert box.git("show", "main:T1.txt") == "attempt 1"
    assert 'P2 open: It says: "Added" > twice.' in box.harness("status").out
    assert web.eventually(lambda: not web.processes(box))


def test_iterate_shows_each_pause_and_only_a_typed_approval_passes_it(box, host):
    set_up(box, gates={"lint": m.NO_BAD, "security": {"agent": "reviewer-security"}})

    def write(folder):
        return tool("Write", file_path=f"{folder}/greeting.txt", content="hello\n")

    def session():
        assert "Paused at plan" in (yield bash('harness iterate "Greet" --plan "Add one small file."')).text
        assert "not approved the plan" in (yield write(box.root)).text
        assert "cannot approve" in (yield bash("harness approve")).text
        folder = re.search(r"Work only in (.*)", (yield "Here is the plan.").said)[1]
        assert "a folder of its own" in (yield write(box.root)).text
        yield from ok(write(folder))
        assert "pauses for the person" in (yield bash('harness merge -m "Skip the pauses"')).text
        assert "Paused at work" in (yield bash('harness iterate --submit "Greet people"')).text
        yield "Here is the work."
        assert "Paused at summary" in (yield from ok(bash("harness iterate")))
        yield "Here is the summary."
        yield from ok(bash("harness iterate"))
        yield "It has merged."

    with host.terminal(actors.cast(session)) as terminal:
        terminal.type("/harness:iterate greet people")
        for shown in ("(paused at plan)", "+hello", "Merge it, with this summary?"):
            terminal.see(shown)
            assert "greeting.txt" not in m.on_main(box)
            terminal.type("/harness:approve")
        terminal.see("It has merged.")
    assert "greeting.txt" in m.on_main(box)
    m.assert_tidy(box)
