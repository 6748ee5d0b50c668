"""A push of the protected branch or of a tag needs the person's yes, and publishes what they were shown."""

import pytest

from support import missions

ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}


@pytest.fixture
def origin(box):
    return missions.with_unpushed_merge(box)


def call(box, command, mode="default", env=ATTENDED, **who):
    given = {"command": command}
    return box.hook("PreToolUse", tool_name="Bash", tool_input=given, permission_mode=mode, env=env, **who)


def asked(box, command):
    done = call(box, command)
    assert done.status == 0, done.text
    answer = done.json["hookSpecificOutput"]
    assert answer["permissionDecision"] == "ask"
    return answer["permissionDecisionReason"], answer["updatedInput"]["command"]


def run(box, script):
    done = box.run(["sh", "-c", script], env={"CLAUDECODE": "1"})
    assert done.status == 0, done.text


def test_what_is_pushed_is_what_the_person_was_shown(box, origin):
    question, script = asked(box, "git status -sb && git push -u origin HEAD 2>&1 | tail -3")
    assert "new commits. Nothing skipped the gates." in question
    assert "Greet" in question
    assert box.hook("PermissionRequest", tool_name="Bash", tool_input={"command": script}).out == ""
    shown = box.git("rev-parse", "main")
    box.commit({"later.txt": "while the dialog was open\n"}, "By hand")
    run(box, script)
    assert box.git("rev-parse", "main", cwd=origin) == shown
    assert box.harness("act").out.startswith("done      publish-")

    refused = call(box, "git push")
    assert refused.status == 2
    assert "By hand [skipped the gates]" in refused.err
    box.git("tag", "-am", "One", "v1")
    box.git("pack-refs", "--all")
    question, script = asked(box, "git push origin v1")
    assert "By hand [skipped the gates]" in question
    run(box, script)
    assert box.git("rev-parse", "v1", cwd=origin) == box.git("rev-parse", "v1")


def test_where_no_dialog_is_sure_the_yes_is_a_typed_one(box, origin):
    for mode, attended in (("bypassPermissions", "1"), ("auto", "1"), ("default", "0")):
        waiting = call(box, "git push", mode, {"CLAUDE_CODE_SESSION_ATTENDED": attended})
        assert waiting.status == 2
    key = waiting.err.split()[-1]
    assert "Greet" in box.hook("Stop").json["systemMessage"]
    assert "Go on with: git push" in box.person("approve", key).out
    assert call(box, "git push", agent_id="a1", agent_type="general-purpose").status == 2
    for other in ("git push --force", "git tag v1 && git push --tags", "echo git push; g'i't push"):
        assert call(box, other).status == 2, other
    run(box, call(box, "git push", "auto").json["hookSpecificOutput"]["updatedInput"]["command"])
    assert box.git("rev-parse", "main", cwd=origin) == box.git("rev-parse", "main")


def test_the_door_warns_of_a_conflict_and_a_pull_leaves_the_branch_pushable(box, origin):
    theirs = box.folder / "theirs"
    box.git("clone", "-q", origin, theirs)
    box.commit({"other.txt": "theirs\n"}, cwd=theirs)
    box.git("push", "-q", cwd=theirs)
    assert "git pull --no-rebase" in call(box, "git push").err
    box.git("pull", "-q", "--rebase")
    assert "Greet [passed the gates, and was rebased since]" in asked(box, "git push")[0]

    box.commit({"other.txt": "theirs again\n"}, cwd=theirs)
    box.git("push", "-q", cwd=theirs)
    box.write({"other.txt": "ours\n"})
    assert "conflicts with main in other.txt" in box.harness("merge", "-m", "Ours").out


def test_gates_that_were_approved_with_a_plan_can_be_pushed(box, origin):
    missions.plan(box, config={"gates": {"more": {"run": "true"}}})
    box.person("approve")
    assert "Set the gates [a change to the config, approved with a plan]" in asked(box, "git push")[0]


def test_what_was_committed_before_a_local_set_up_can_be_pushed(box):
    box.commit({"main.c": "int main;\n"}, "Start")
    box.git("init", "-q", "--bare", "-b", "main", box.folder / "origin.git")
    box.git("remote", "add", "origin", box.folder / "origin.git")
    box.harness("init", "--local", "--yes")
    assert "Start [skipped the gates: before they were on]" in asked(box, "git push origin main")[0]
    box.commit({"main.c": "int other;\n"}, "By hand")
    assert call(box, "git push origin main").status == 2
