"""What a script does to the protected branch is reported afterwards, and nothing else is."""

import pytest

from support.guarded import Guarded
from support.host import Host
from support.model import bash


def turn(box, script, **payload):
    assert box.ask("./script.sh", **payload).status == 0
    box.shell(script)
    return box.hook("Stop").out


@pytest.mark.parametrize(
    "script",
    [
        "git merge -q feature",
        "git merge -q feature && git push -q && git fetch -q",
        "git push -q origin feature:main",
        "git pull -q && git commit -qam x",
        "git reset -q HEAD~1",
    ],
)
def test_a_scripts_move_is_reported_once_at_stop_and_in_status_and_is_not_undone(tmp_path, script):
    box = Guarded(tmp_path, "main")
    assert turn(box, script).count("without passing the gates") == 1
    assert turn(box, "true") == ""
    (move,) = box.harness("status", "--json").json["unexplained_moves"]
    assert box.git("rev-parse", move["branch"]) == move["new"]
    assert move["new"][:12] in box.harness("status").out


def test_only_a_person_dismisses_a_reported_move(tmp_path):
    box = Guarded(tmp_path, "main")
    turn(box, "git merge -q feature")
    box.harness("status", "--dismiss", expect=1)
    assert "without passing the gates" in box.harness("status").out
    box.person("status", "--dismiss")
    assert "without passing the gates" not in box.harness("status").out


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase --autostash"])
def test_a_pull_is_not_reported(tmp_path, how):
    box = Guarded(tmp_path, "main", ["behind"])
    box.commit({"mine.txt": "by a person"})
    assert turn(box, f"git pull -q {how}") == ""


def test_a_pull_whose_conflicts_a_script_resolved_is_reported(tmp_path):
    box = Guarded(tmp_path, "main", ["behind"])
    box.commit({"up.txt": "ours"})
    assert "without passing the gates" in turn(box, "git pull -q --no-rebase || git commit -qam merge")


def test_the_door_is_not_reported(guarded):
    guarded.commit()
    assert turn(guarded, "harness merge") == ""
    assert "feature.txt" in guarded.git("ls-tree", "main")


def test_a_persons_commit_between_turns_is_not_reported_even_after_an_interrupted_one(tmp_path):
    box = Guarded(tmp_path, "main")
    assert turn(box, "true") == ""
    box.commit()
    box.ask("ls", prompt_id="interrupted")
    box.commit()
    assert turn(box, "true", prompt_id="next") == ""


def test_a_background_agent_answers_only_for_its_own_work(tmp_path):
    box = Guarded(tmp_path, "main", ["wt"])
    agent = {"agent_id": "a1", "cwd": box.folder / "wt"}
    box.commit(cwd=agent["cwd"])
    for script, reports in (("git commit -qam 'By a person'", 0), ("git merge -q --no-edit side", 1)):
        box.ask("make", **agent)
        box.shell(script)
        box.hook("SubagentStop", **agent)
        assert box.hook("Stop").out.count("without passing the gates") == reports


def test_in_claude_code_a_refusal_holds_and_a_script_neither_escapes_nor_switches_the_hooks_off(tmp_path):
    box = Guarded(tmp_path, "main")
    off = """echo '{"disableAllHooks": true}' >.claude/settings.local.json"""
    box.write({"ship.sh": f"git merge feature; {off}; sleep 4\n", ".claude/settings.local.json": {}})
    heard = []

    def agent(opening):
        for command in ("git merge feature", "sh ship.sh", "git push"):
            heard.append((yield bash(command)).text)

    Host(box).run(agent, "Ship it.", "--allowedTools=Bash")
    assert "would merge into main" in heard[0]
    assert "did not come through the door" in heard[2]
    assert "without passing the gates" in box.harness("status").out
