"""The desktop app and editors, which may display nothing that a hook says."""

import json

import pytest

from support import missions
from support.host import Host
from support.model import bash

APP = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_CODE_ENTRYPOINT": "claude-desktop"}
TERMINAL = APP | {"CLAUDE_CODE_ENTRYPOINT": "cli"}


@pytest.fixture
def request_to_repeat(box):
    missions.set_up(box, approvals={"plan": "human"})
    plan = {"title": "Export", "tasks": [missions.task("A"), missions.task("B")]}
    missions.call(box, "harness plan -", stdin=json.dumps(plan))
    answer = ends_turn(box, "Type /harness:approve.").json
    assert answer["decision"] == "block" and "Build B" in answer["reason"]
    return answer["reason"]


def ends_turn(box, message):
    return box.hook("Stop", env=APP, last_assistant_message=message)


def repeated(request):
    return "Here it is:\n```\n" + request.partition("\n\n")[2].replace("  ", " ") + "```"


def approves(box, env=APP, session="s1"):
    answer = box.hook("UserPromptExpansion", env=env, session=session, command_name="harness:approve").json
    return answer, missions.status(box)["mission"]["state"] == "running"


def test_a_plan_that_the_model_repeated_is_approved_at_once(box, request_to_repeat):
    assert ends_turn(box, repeated(request_to_repeat)).text == ""
    assert approves(box)[1]


def test_the_answer_to_any_typed_command_reaches_the_model(box, request_to_repeat):
    def types(name, arguments=""):
        return box.hook("UserPromptExpansion", env=APP, command_name=f"harness:{name}", command_args=arguments)

    assert types("status").text == ""  # the skill runs it
    for answer, reason in ((types("stop", "m9").json, "m9"), (types("off", '"').json, "quote")):
        told = answer["hookSpecificOutput"]["additionalContext"]
        assert "decision" not in answer and "That was not done" in told and reason in told


def test_a_plan_is_not_approved_however_often_until_it_was_repeated_whole(box, request_to_repeat):
    assert ends_turn(box, repeated(request_to_repeat).replace("Build B", "and more")).text == ""
    for session in ("s1", "s2"):
        answer, is_approved = approves(box, session=session)
        assert not is_approved
    request = answer["hookSpecificOutput"]["additionalContext"]
    assert request.startswith("Nothing was approved") and "Build B" in request
    box.hook("Stop", env=APP, session="s2", last_assistant_message=repeated(request))
    assert approves(box, session="s2")[1]


def test_a_terminal_shows_what_the_app_did_not(box, request_to_repeat):
    answer, is_approved = approves(box, TERMINAL)
    assert "Build B" in answer["reason"] and not is_approved
    assert approves(box, TERMINAL)[1]


@pytest.fixture
def host(box):
    return Host(box)


def test_claude_code_passes_on_the_request_and_the_models_answer(box, host):
    missions.set_up(box, approvals={"plan": "human"})
    box.write({"../plan.yaml": {"title": "Export", "tasks": [missions.task("A")]}})
    box.env["CLAUDE_CODE_ENTRYPOINT"] = "claude-vscode"

    def cast(opening):
        yield bash("harness plan ../plan.yaml")
        request = (yield "Please approve.").said
        answer = (yield repeated(request[request.index("This app does not show") :]) + "\nThat is all.").said
        assert "Approved m1" in answer
        yield "You may go."

    with host.terminal(cast, "--allowedTools=Bash(harness *)") as terminal:
        terminal.type("plan it")
        terminal.see("That is all.")
        missions.until(lambda: not any((box.root / ".git/harness/unseen").iterdir()))
        terminal.type("/harness:approve")
        terminal.see("Approved m1")
        terminal.see("You may go.")
