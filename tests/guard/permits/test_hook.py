"""Permission questions through hooks.json: who gets an answer, and what becomes of a refusal."""

import json

import pytest

from support import missions
from support.missions import call, task
from support.repos import write_tree

WORKER = {"agent_id": "w1", "agent_type": "harness:worker"}


def answer(box, tool, given, *, suggestions=True, **who):
    """The decision, or None where the dialog is left to the person."""
    extra = {"permission_suggestions": []} if suggestions else {}
    given = {"command": given} if isinstance(given, str) else given
    done = box.hook("PermissionRequest", tool_name=tool, tool_input=given, **extra, **who)
    assert done.status == 0 and "systemMessage" not in done.out, done.text
    return done.json["hookSpecificOutput"]["decision"] if done.out else None


def allows(box, tool, given, **who):
    return answer(box, tool, given, **who)["behavior"] == "allow"


@pytest.fixture
def at_work(box):
    rules = [{"command": "npm install left-pad", "message": "Use padStart."}]
    missions.set_up(box, worker=None, allow=["npm install *"], guard={"refuse": rules})
    missions.plan(box, task("T1", verify="tox -e one"), allow=["make docs", "WebFetch(domain:docs.example.com)"])
    brief = call(box, "harness claim T1", **WORKER).out
    assert "`npm install *`, `make docs`" in brief
    return WORKER | {"cwd": brief.split("Work only in ")[1].splitlines()[0]}


def test_a_worker_may_try_its_own_work(box, at_work):
    assert allows(box, "Bash", "harness try T1 <<'EOF'\nagent-browser open $HARNESS_URL\nEOF", **at_work)
    assert "The script exited 0" in call(box, "harness try T1 'ls -a'", **at_work).out


def test_a_worker_is_answered_for_every_tool(box, at_work):
    assert allows(box, "Bash", "npm i zod && make docs && tox -e one && curl localhost:$PORT", **at_work)
    assert allows(box, "Write", {"file_path": f"{at_work['cwd']}/.vscode/a.json"}, **at_work)
    assert allows(box, "WebFetch", {"url": "https://docs.example.com/a"}, **at_work)
    for tool, given in [
        ("Read", {"file_path": str(box.home / ".gitconfig")}),
        ("WebFetch", {"url": "https://example.com/a"}),
        ("mcp__mail__send", {}),
        ("Bash", {"command": "make docs", "dangerouslyDisableSandbox": True}),
    ]:
        assert not allows(box, tool, given, **at_work)
    message = answer(box, "Bash", "make release", **at_work)["message"]
    assert "`make release` is not among" in message and "`make docs`" in message
    assert [json.loads(data)["rule"] for _, data, _ in missions.events(box, "refused")] == [
        *(f"Read({box.home}/.gitconfig)", "WebFetch(domain:example.com)", "mcp__mail__send", "", "make release")
    ]


def test_the_users_and_the_teams_rules_win(box, at_work):
    assert "Use padStart." in answer(box, "Bash", "npm i left-pad", **at_work)["message"]
    # Claude Code suggests nothing for an `ask` rule, wherever that is set, and nothing for some compound commands.
    assert not allows(box, "Bash", "make docs", suggestions=False, **at_work)
    assert allows(box, "Bash", "cd . && make docs", suggestions=False, **at_work)
    box.write({".claude/settings.local.json": {"permissions": {"ask": ["Bash(make *)"]}}})
    assert "Bash(make *)" in answer(box, "Bash", "touch a && make docs", **at_work)["message"]


def test_a_session_that_never_asks_gets_the_same_yes_and_a_team_rule_is_recorded(box, at_work):
    def before(command):
        given = {"tool_name": "Bash", "tool_input": {"command": command}}
        return box.hook("PreToolUse", permission_mode="dontAsk", **given, **at_work)

    assert before("make docs").json["hookSpecificOutput"]["permissionDecision"] == "allow"
    assert before("make release").out == ""
    assert before("npm install left-pad").status == 2
    ((_, recorded, _),) = missions.events(box, "refused")
    assert "Use padStart." in recorded


def test_a_reviewer_only_reads_and_the_persons_own_agents_are_left_alone(box, at_work):
    reviewer = {"agent_id": "r1", "agent_type": "harness:reviewer-build"}
    assert allows(box, "Bash", "for f in a b; do harness show T1 $f | head; done", **reviewer)
    assert not allows(box, "Bash", "npm install", **reviewer)
    assert answer(box, "Bash", "make docs", session="mine") is None
    assert answer(box, "Bash", "ls", agent_id="g1", agent_type="general-purpose") is None


def test_the_lead_is_refused_only_in_a_turn_that_no_person_began(box):
    missions.set_up(box, worker=None)
    call(box, "harness plan -", stdin=json.dumps({"title": "Test", "tasks": [task("T1")]}))
    assert allows(box, "Bash", "harness next --json | head -50")
    write_tree(box.home, {"s1.jsonl": '{"turnOrigin": "task_notification"}\n{"turnOrigin": "human"}\n'})
    assert answer(box, "Bash", "npm test") is None
    write_tree(box.home, {"s1.jsonl": '{"turnOrigin": "human"}\n{"turnOrigin": "task_notification"}\n'})
    assert not allows(box, "Bash", "npm test")


def test_a_plan_shows_what_it_allows_and_cannot_widen_that_by_itself(box):
    missions.set_up(box)
    assert "with * for its arguments" in missions.plan(box, allow=["*"], expect=2).text
    assert "`make docs`" in missions.plan(box, allow=["make docs"]).out
    write_tree(box.folder, {"more.yaml": {"title": "Test", "tasks": [task("T1")], "allow": ["make *"]}})
    assert "harness approve m1" in box.harness("plan", box.folder / "more.yaml", "--amend", "m1", expect=None).text


def test_a_session_that_iterates_runs_what_a_worker_could_and_is_asked_the_rest(box):
    missions.set_up(box, approvals={"iterate": {"plan": "auto"}})
    assert answer(box, "Bash", "git add -A") is None
    call(box, "harness iterate Fix --plan Round --trivial", expect=None)
    assert allows(box, "Bash", "git add -A && git diff --cached | head")
    assert answer(box, "Bash", "make release") is None
