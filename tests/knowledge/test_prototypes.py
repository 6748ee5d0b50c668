from pathlib import Path

import pytest

from support import missions
from support.repos import write_tree


def start(box, name="spike"):
    lines = box.harness("prototype", name).out.splitlines()
    return Path(lines[0].removeprefix("Work only in ")), lines[-1]


DISGUISES = {
    "renamed": "git branch -m prototype/spike feature && git switch -q --ignore-other-worktrees feature",
    "merged, and the marker deleted": "git switch -qc feature && git merge --no-ff -m Merge prototype/spike"
    " && git rm .harness-prototype && git commit -m Tidy && git update-ref -d refs/heads/prototype/spike",
    "squashed": "git switch -qc feature && git merge --squash prototype/spike && git commit -m Feature",
    "picked after it was discarded": "git switch -qc feature && tip=$(git rev-parse prototype/spike)"
    " && harness prototype spike --discard && git cherry-pick $tip",
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_the_door_never_merges_a_prototype(box, disguise):
    missions.set_up(box, gates={})
    box.commit({"hack.txt": "quick\n"}, "Hack", cwd=start(box)[0])
    assert box.run(["sh", "-c", DISGUISES[disguise]]).status == 0
    assert "a prototype never merges" in box.harness("merge", expect=1).text
    assert "hack.txt" not in missions.on_main(box)


def test_a_task_cannot_bring_a_prototype_in(box):
    missions.set_up(box, worker="git merge --no-edit prototype/spike", budgets={"repairs": 0})
    box.commit({"hack.txt": "quick\n"}, "Hack", cwd=start(box)[0])
    missions.plan(box)
    box.harness("run", expect=1)
    assert "a prototype never merges" in box.harness("status", "T1").out
    assert "hack.txt" not in missions.on_main(box)


def test_the_branch_that_a_prototype_started_from_still_merges(box):
    missions.set_up(box, gates={})
    box.git("switch", "-qc", "feature")
    box.commit({"real.txt": "real\n"}, "Real")
    box.commit({"hack.txt": "quick\n"}, "Hack", cwd=start(box)[0])
    box.commit({"hack.txt": "quick\n"}, "Build it properly")
    box.harness("merge")
    assert {"real.txt", "hack.txt"} <= missions.on_main(box)


def test_uncommitted_work_is_not_taken_for_what_a_discarded_prototype_left_uncommitted(box):
    missions.set_up(box, gates={})
    write_tree(start(box)[0], {"draft.txt": "quick\n"})
    box.harness("prototype", "spike", "--discard")
    box.write({"real.txt": "real\n"})
    assert "prototype" not in box.harness("merge", "--dry-run").text
    box.git("switch", "-qc", "feature")
    box.git("cherry-pick", box.git("for-each-ref", "--format=%(refname)", "refs/harness/prototypes"))
    box.write({"real.txt": None})
    assert "a prototype never merges" in box.harness("merge", expect=1).text


def test_a_prototype_has_its_own_settings_and_discarding_it_loses_nothing(box):
    config = {"env": {"DB": "it's $HARNESS_WORKSPACE"}, "setup": "echo once >> made", "copy": [".env"]}
    missions.set_up(box, teardown='echo "$DB" > "$OUT/dropped"', **config)
    box.write({".env": "KEY=not-for-commits\n"})
    path, how = start(box)
    own = box.run(["sh", "-c", how.replace("COMMAND", 'echo "$DB"')]).out
    assert own.startswith("it's h") and own.endswith("_p_spike\n")
    write_tree(path, {"draft.txt": "uncommitted\n"})
    box.git("branch", "-m", "mine", cwd=path)
    assert start(box)[0] == path

    restore = box.harness("prototype", "spike", "--discard").out.partition("back: ")[2]
    assert not path.exists() and (box.folder / "dropped").read_text() == own
    assert box.git("status", "--porcelain") == "?? .env"
    assert box.run(["sh", "-c", restore]).status == 0
    assert box.git("show", "prototype/spike:draft.txt", "prototype/spike:made") == "uncommitted\nonce"
    assert ".env" not in box.git("ls-tree", "--name-only", "prototype/spike").split()


def test_a_prototype_needs_a_plain_name_and_a_commit_but_no_config(box):
    assert "Commit once" in box.harness("prototype", "spike", expect=2).err
    box.commit({"a.txt": "a\n"})
    assert "cannot name" in box.harness("prototype", "../x", expect=2).err
    assert "no prototype 'x'" in box.harness("prototype", "x", "--discard", expect=2).err
    assert (start(box)[0] / "a.txt").exists()


def test_a_draft_spec_is_no_part_of_the_change_in_hand(box):
    missions.set_up(box, gates={})
    box.write({".harness/specs/idea/spec.md": "A draft.\n", "fix.txt": "fixed\n"})
    box.harness("merge", "--dry-run")
    box.harness("merge", "-m", "Fix")
    assert "fix.txt" in missions.on_main(box)
    assert box.git("status", "--porcelain") == "?? .harness/specs/"
    box.git("add", ".harness/specs")
    box.harness("merge", "-m", "Keep the spec", expect=3)
