"""A pull that meets a conflict on the protected branch is concluded through the door."""

import pytest

from support.guarded import Guarded

GATES = {"syntax": {"run": "python3 -c 'import ast; ast.parse(open(\"up.txt\").read())'"}}


def conflicted(folder, how="--no-rebase", **config):
    box = Guarded(folder, "main", ["behind"], gates=GATES, **config)
    box.shell("echo ours >up.txt; git add up.txt; git commit -qm ours; git checkout app.py")
    assert box.run(["git", "pull", how]).status == 1
    return box


def resolve(box, text):
    box.write({"up.txt": text})
    box.git("add", "up.txt")


def test_a_resolution_reaches_the_branch_only_once_it_passes_the_gates(tmp_path):
    box = conflicted(tmp_path)
    before = box.git("rev-parse", "main")
    assert "still has conflicts in up.txt" in box.harness("merge", "-m", "Merge upstream", expect=1).err
    resolve(box, "n = (\n")
    for command in ("git commit --no-edit", "git merge --continue"):
        assert 'harness merge -m "Merge upstream"' in box.ask(command).err
    assert box.ask("git merge --abort").status == 0

    box.harness("merge", "-m", "Merge upstream", expect=1)
    assert box.git("rev-parse", "main") == before
    resolve(box, "n = 1\n")
    box.harness("merge", "-m", "Mend the resolution")
    assert box.git("show", "main:up.txt") == "n = 1"
    assert box.git("status", "--short", "--branch").splitlines()[1:] == ["?? notes.txt"]
    assert box.git("branch", "--show-current") == "main"
    box.git("push", "-q")


def test_squashing_keeps_upstream_even_where_our_side_won_every_conflict(tmp_path):
    box = conflicted(tmp_path, merge="squash")
    resolve(box, "ours\n")
    box.harness("merge", "-m", "Merge upstream")
    assert box.git("log", "-1", "--format=%s", "main") == "Merge upstream"
    box.git("push", "-q")


def test_a_commit_hook_that_refuses_leaves_the_merge_under_way(tmp_path):
    box = conflicted(tmp_path)
    resolve(box, "n = 1\n")
    box.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    box.harness("merge", "-m", "Merge upstream", expect=1)
    assert box.git("branch", "--format=%(HEAD)%(refname:short)").split() == ["feature", "*main"]
    assert box.git("rev-parse", "MERGE_HEAD") == box.git("rev-parse", "origin/main")


@pytest.mark.parametrize("way_on", ["--continue", "--skip"])
def test_a_rebase_that_stopped_is_turned_into_a_merge(tmp_path, way_on):
    box = conflicted(tmp_path, "--rebase")
    resolve(box, "n = 1\n")
    advice = "git rebase --abort && git pull --no-rebase"
    assert advice in box.ask(f"GIT_EDITOR=true git rebase {way_on}").err
    assert box.ask(advice).status == 0
    assert "commit on main" in box.ask("git rebase --abort && git commit -am x").err
