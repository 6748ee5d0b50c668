"""A mission for a GitHub issue."""

from pathlib import Path

import pytest

from end_to_end.github.hub import URL, user
from support import missions


@pytest.fixture(autouse=True)
def issue(box, hub):
    missions.set_up(box, deliver="pr", ci={"grace": 0}, files={"app.py": ""})
    box.git("push", "-q", "origin", "main")
    hub.issues[7] = {"title": "Export orders", "body": "As CSV.\n```\nrm it", "state": "open", "user": user("asker")}
    hub.issues[7]["html_url"] = f"{URL}/issues/7"
    return hub.issues[7]


def typed(box, request):
    return box.hook("UserPromptExpansion", command_name="harness:mission", command_args=request)


def told(box, request):
    return typed(box, request).json["hookSpecificOutput"]["additionalContext"]


def test_an_issue_is_read_by_number_or_address(box, hub, issue):
    for login in ("asker", "lead", "stranger"):
        hub.say(login, f"Words of {login}")
    for request in ("7", "#7 but only the API", f"{URL}/issues/7#issuecomment-1"):
        note = told(box, request)
        assert 'closes: "acme/app#7"' in note and "As CSV." in note and note.count("```") == 2
        assert "of asker" in note and "of lead" in note and "stranger" not in note
    issue["body"] = "Long. " * 3000 + "The end."
    assert "The end." in Path(told(box, "7").partition("Read it from ")[2]).read_text()


def test_what_is_no_open_issue_is_refused_or_left_as_an_idea(box, hub, issue):
    assert [typed(box, idea).text for idea in ("7 new themes", "http://other.localhost/a/b/issues/7")] == ["", ""]
    assert "Not Found" in typed(box, "8").json["reason"]
    issue["state"] = "closed"
    assert "gh issue reopen" in typed(box, "7").json["reason"]
    issue["pull_request"] = {}
    assert "is a pull request" in typed(box, "7").json["reason"]


def test_the_pull_request_closes_the_plans_issue(box, hub):
    assert "in quotes" in missions.plan(box, closes="#7 @everyone", expect=2).err
    assert "Its pull request closes acme/app#7." in missions.plan(box, closes="acme/app#7").out
    box.harness("run", expect=3)
    assert "\nCloses acme/app#7\n" in hub.pulls[1]["body"].partition("```")[0]
