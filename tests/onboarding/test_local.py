"""`harness init --local`: one person's config, which the team's repository never shows."""

import pytest
import yaml

from harness.config import loading
from harness.system.git import Repo
from support import missions

CONFIG, LOCAL = ".harness/config.yaml", ".git/harness/config.yaml"


@pytest.fixture
def local(box):
    box.commit({"README.md": "An app.\n"})
    box.harness("init", "--yes", "--local")
    return box


def add_gate(box, name, command):
    with (box.root / LOCAL).open("a") as file:
        file.write(f"  {name}: {{run: '{command}'}}\n")


def is_refused(box, tool, **arguments):
    done = box.hook("PreToolUse", tool_name=tool, tool_input=arguments)
    return done.status == 2 or "deny" in done.out


def test_it_leaves_nothing_to_commit_and_guards_the_branch_and_itself(local):
    assert local.git("status", "--porcelain") == ""
    assert is_refused(local, "Bash", command="git commit --allow-empty -m Direct")
    assert is_refused(local, "Write", file_path=str(local.root / LOCAL), content="version: 1\n")
    assert is_refused(local, "Bash", command=f"rm {LOCAL}")
    (local.root / LOCAL).unlink()
    assert not is_refused(local, "Bash", command="git commit --allow-empty -m Direct")


def test_it_judges_work_whatever_config_the_work_brings(local):
    add_gate(local, "lint", "test ! -e bad")
    assert "Nothing to change" in local.harness("init", "--yes").out
    local.git("switch", "-qc", "work")
    local.commit({"bad": "", CONFIG: {"version": 1, "branch": "work", "gates": {"lint": {"run": "true"}}}})
    assert "test ! -e bad" in local.harness("check", expect=1).out


def test_it_is_promoted_with_its_edits_and_the_committed_one_then_wins(local):
    add_gate(local, "spell", "true")
    command = local.harness("init", "--promote").out.splitlines()[-1]
    assert local.run(["sh", "-c", command]).status == 0
    assert "spell" in yaml.safe_load(local.git("show", f"main:{CONFIG}"))["gates"]
    assert ".claude/worktrees/" in local.git("show", "main:.gitignore")
    add_gate(local, "later", "true")
    assert "later" not in local.harness("graph").out
    assert "committed config wins" in local.harness("init", "--yes", "--local", expect=2).err


def test_a_mission_merges_under_it_and_brings_none_of_the_set_up(local):
    config = {"version": 1, "branch": "main", "gates": {"lint": missions.NO_BAD}, "approvals": {"plan": "auto"}}
    local.write({LOCAL: config | {"roles": {"worker": {"command": missions.WORKER}}}})
    local.env["OUT"] = str(local.folder)
    missions.plan(local)
    local.harness("run")
    assert missions.on_main(local) == {"README.md", "T1.txt"}


def test_with_pull_requests_work_builds_on_the_remotes_branch(box):
    box.git("update-ref", "refs/remotes/origin/main", box.commit({"README.md": ""}))
    box.write({LOCAL: {"version": 1, "branch": "main", "deliver": "pr", "gates": {"lint": {"run": "true"}}}})
    assert loading.load(Repo.find(box.root)).ref == "refs/remotes/origin/main"
