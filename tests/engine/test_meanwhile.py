"""A person goes on using the protected branch while a mission is open."""

import pytest
import yaml

from support import missions
from support.missions import APPROVE, COMMIT, task

CONFIG = ".harness/config.yaml"
OBJECT = "echo '{verdict: request_changes, findings: [{severity: P1, summary: It is wrong.}]}'"


def changed_config(box, **changes):
    return yaml.safe_load(box.git("show", f"main:{CONFIG}")) | changes


def while_the_door_tests(box, script):
    """A gate that stands in for a person who acts in their own checkout, once."""
    once = f'test -e "$OUT/once" || {{ touch "$OUT/once"; cd "{box.root}"; {script}; }}'
    return {"run": once, "only": "door"}


def approved(box):
    """Take T1 as far as the door, where an edit of the person's is in its way."""
    box.write({"T1.txt": "mine\n"})
    missions.plan(box)
    assert "in the way" in " ".join(box.harness("run", expect=3).out.split())
    box.write({"T1.txt": None})


def test_a_path_that_is_protected_after_approval_is_held_and_keeps_its_verdict(box):
    missions.set_up(box, reviewer=f'echo once >> "$OUT/reviews"; {APPROVE}')
    approved(box)
    box.commit({CONFIG: changed_config(box, protect=["T1.txt"])})
    assert "changes the rules that judge work: T1.txt" in " ".join(box.harness("run", expect=3).out.split())
    box.person("approve")
    box.harness("run")
    assert (box.folder / "reviews").read_text() == "once\n"


@pytest.mark.parametrize("change", ["paths", "reviewer", "relax"])
def test_a_gate_that_asks_more_after_approval_judges_again(box, change):
    strict = {
        "gates": {"review": {"agent": "critic"}},
        "roles": {"worker": {"command": missions.WORKER}, "critic": {"command": OBJECT}},
        "approvals": {"plan": "auto"},
    }
    lax = {
        "paths": {"gates": {"review": {"agent": "critic", "paths": ["src/**"]}}},
        "reviewer": {"roles": strict["roles"] | {"critic": {"command": APPROVE}}},
        "relax": {"approvals": {"plan": "auto", "relax": [{"severity": "P1", "paths": ["*.txt"]}]}},
    }
    missions.set_up(box, **strict | lax[change], budgets={"repairs": 0})
    approved(box)
    box.commit({CONFIG: changed_config(box, **strict)})
    assert "It is wrong" in " ".join(box.harness("run", expect=1).out.split())
    assert "T1.txt" not in missions.on_main(box)


def test_renaming_the_branch_is_named_as_the_cause_and_costs_nothing(box):
    rename = f'test -e "$OUT/once" || {{ touch "$OUT/once"; git -C "{box.root}" branch -m main trunk2; }}'
    missions.set_up(box, f"echo $$ > T1.txt && {COMMIT} && {{ {rename}; }}")
    missions.plan(box)
    assert "main, the protected branch, no longer exists" in " ".join(box.harness("run", expect=3).text.split())
    box.git("branch", "-m", "trunk2", "main")
    box.person("resume")
    box.harness("run")
    assert missions.attempts(box) == {"T1": 1} and "T1.txt" in missions.on_main(box)


def test_a_config_that_is_committed_while_the_door_halves_a_batch_judges_the_halves(box):
    protect = while_the_door_tests(box, f"echo 'protect: [A.txt]' >> {CONFIG}; {COMMIT}; exit 1")
    missions.set_up(box, gates={"late": protect})
    missions.plan(box, task("A"), task("B"))
    for name in "AB":
        missions.build(box, name)
    box.harness("run", expect=3)
    assert missions.states(box) == {"A": "held", "B": "merged"}


def test_a_missions_own_branch_is_delivered_under_the_config_of_that_time(box):
    gates = {"review": {"agent": "critic", "paths": ["src/**"]}}
    missions.set_up(box, reviewer=OBJECT, gates=gates, budgets={"repairs": 0})
    missions.plan(box, task("T1"), task("T2", "T1"), deliver="whole")
    missions.build(box, "T1")
    box.harness("merge", "T1")
    box.commit(
        {CONFIG: changed_config(box, protect=["T1.txt"], gates={"review": {"agent": "critic", "paths": ["T1*"]}})}
    )
    assert "changes the rules that judge work: T1.txt" in " ".join(box.harness("run", expect=3).out.split())
    box.person("approve")
    assert "It is wrong" in " ".join(box.harness("run", expect=1).out.split())
    assert "T1.txt" not in missions.on_main(box)


def test_a_reviewer_that_is_repaired_in_the_config_is_the_one_that_resumes(box):
    missions.set_up(box, reviewer="no-such-program")
    missions.plan(box)
    box.harness("run", expect=3)
    box.commit({CONFIG: changed_config(box, roles={"critic": {"command": APPROVE}, "worker": {"command": "false"}})})
    box.harness("run")


def merged(box, *tasks, first="A"):
    """Plan `tasks`, and merge those in `first`. Returns the commit before them."""
    missions.set_up(box)
    start = box.commit({"mine": "1\n"}, "Mine")
    missions.plan(box, *tasks)
    for name in first:
        workspace = missions.claim(box, name)
        box.commit({f"{name}.txt": "1\n", "shared": name}, f"Build {name}", cwd=workspace)
        box.harness("submit", name)
        box.harness("merge", name)
    return start


def test_a_reset_past_a_merged_task_is_a_question_with_a_way_on(box):
    start = merged(box, task("A"), task("B", "A"))
    tip = box.git("rev-parse", "main")
    box.git("reset", "-q", "--hard", start)
    assert "B needs A, whose work is no longer on main" in box.harness("claim", "B", expect=1).err
    assert missions.states(box) == {"A": "held", "B": "waiting"}
    box.git("reset", "-q", "--hard", tip)
    box.harness("resume")
    assert missions.states(box) == {"A": "merged", "B": "ready"}
    box.git("reset", "-q", "--hard", start)
    assert "harness approve m1/A --merged" in box.harness("run", expect=3).out
    box.person("approve", "A", "--merged")
    box.harness("run")
    assert {"A.txt", "B.txt"} & missions.on_main(box) == {"B.txt"}
    assert missions.attempts(box) == {"A": 1, "B": 1}
    missions.assert_tidy(box)


def test_work_that_built_on_a_removed_task_neither_brings_it_back_nor_is_built_twice(box):
    start = merged(box, task("A"), task("B", "A"), task("C"))
    missions.build(box, "B")
    missions.build(box, "C")
    box.git("reset", "-q", "--hard", start)
    box.harness("run", expect=3)
    assert missions.states(box) == {"A": "held", "B": "waiting", "C": "merged"}
    assert "A.txt" not in missions.on_main(box)
    box.person("approve", "A")
    box.harness("run")
    assert {"A.txt", "B.txt", "C.txt"} <= missions.on_main(box)
    assert missions.attempts(box)["B"] == 1


def test_no_rewrite_that_keeps_the_work_asks_anything(box):
    start = merged(box, task("A"), task("B", "A"), task("C", "B"), first="AB")
    tip = box.git("rev-parse", "main")
    for rewrite in (
        "echo 2 > B.txt && git commit -qa --amend -m Better",
        f"git reset -q --hard {tip}",
        f"git rebase -qf {start} && echo 3 > B.txt && git commit -qa --amend --no-edit",
        f"git reset -q --soft {start} && git commit -qm Together",
    ):
        assert box.run(["sh", "-c", rewrite]).status == 0
        box.harness("step")
        assert missions.states(box) == {"A": "merged", "B": "merged", "C": "ready"}, rewrite
    box.git("revert", "--no-edit", "HEAD")
    box.harness("run", expect=3)
    assert missions.states(box) == {"A": "held", "B": "held", "C": "waiting"}


@pytest.mark.parametrize(
    "undo",
    ["git revert -m1 --no-edit HEAD", "git rm -q A.txt shared && git commit -qm Undo"],
    ids=["revert", "by hand"],
)
def test_a_reverted_task_is_a_question_and_can_merge_again(box, undo):
    merged(box, task("A"), task("B", "A"))
    assert box.run(["sh", "-c", undo]).status == 0
    assert "reverted on main" in " ".join(box.harness("run", expect=3).out.split())
    box.commit({"mine": "2\n"})
    box.harness("resume")
    assert missions.states(box) == {"A": "held", "B": "waiting"}
    box.person("approve", "A")
    box.harness("run")
    assert {"A.txt", "B.txt"} <= missions.on_main(box) and missions.attempts(box)["A"] == 1


def test_a_revert_counts_under_later_edits_and_a_revert_of_it_ends_the_question(box):
    merged(box, task("A"), task("B", "A"))
    box.git("revert", "-m1", "--no-edit", "HEAD")
    revert = box.git("rev-parse", "HEAD")
    box.commit({"shared": "mine\n"})
    box.harness("run", expect=3)
    box.commit({"shared": None})
    box.git("revert", "--no-edit", revert)
    box.commit({"A.txt": "better\n"})
    box.harness("run")
    assert box.git("show", "main:A.txt") == "better"


@pytest.mark.parametrize("deliver", ["tasks", "whole"])
@pytest.mark.parametrize("when", ["before its gates", "at the door"])
def test_a_purged_commit_comes_back_neither_as_files_nor_as_history(box, deliver, when):
    purge = "git reset -q --hard HEAD~2; git reflog expire --expire=now --all"
    gates = {"late": while_the_door_tests(box, purge)} if when == "at the door" else {"lint": missions.NO_BAD}
    missions.set_up(box, gates=gates, budgets={"repairs": 0})
    dump = box.commit({"dump.txt": "BAD\n"})
    box.commit({"dump.txt": "masked\n"})
    missions.plan(box, task("A"), task("B", "A"), deliver=deliver)
    missions.build(box, "A")
    if when != "at the door":
        if deliver == "whole":
            box.harness("merge", "A")
        box.run(["sh", "-c", purge])
    box.harness("run")
    assert dump not in box.git("rev-list", "main")
    assert {"A.txt", "B.txt", "dump.txt"} & missions.on_main(box) == {"A.txt", "B.txt"}
    assert sum(missions.attempts(box).values()) == 2
    missions.assert_tidy(box)


def test_a_task_that_is_merged_again_leaves_out_the_one_before_it_that_was_dropped(box):
    missions.set_up(box, "true")
    start = box.git("rev-parse", "main")
    missions.plan(box, task("A"), task("B"), task("C"), deliver="whole")
    for name in "AB":
        missions.build(box, name)
        box.harness("merge", name)
    box.git("branch", "-f", missions.status(box)["mission"]["target"], start)
    box.person("approve", "C", "--drop")
    assert missions.states(box) == {"A": "held", "B": "held", "C": "dropped", "delivery": "waiting"}
    box.person("approve", "A", "--drop")
    box.person("approve", "B")
    box.harness("run")
    assert {"A.txt", "B.txt"} & missions.on_main(box) == {"B.txt"}


def test_garbage_collection_leaves_what_a_reviewer_has_to_read(box):
    missions.set_up(box, reviewer=APPROVE)
    missions.plan(box)
    missions.build(box, "T1")
    box.commit({"mine": "1\n"})
    box.harness("step")
    box.git("gc", "-q", "--prune=now")
    box.harness("run")


def test_a_branch_that_waited_does_not_bring_back_what_was_dropped_meanwhile(box):
    missions.set_up(box)
    box.commit({"dump": "1\n"})
    box.git("switch", "-qc", "topic")
    box.commit({"AGENTS.md": "Be brief.\n"})
    box.harness("merge", expect=3)
    box.git("branch", "-f", "main", "main^")
    box.person("approve")
    assert "git rebase --onto main" in box.harness("run", expect=1).text
    assert "dump" not in missions.on_main(box)


def test_recovery_does_not_take_a_reverted_task_for_merged(box):
    merged(box, task("A"), task("B", "A"))
    box.git("revert", "-m1", "--no-edit", "HEAD")
    for file in (box.root / ".git/harness").glob("state.db*"):
        file.unlink()
    box.person("doctor", "--recover")
    assert missions.states(box, "m2") == {"A": "held", "B": "waiting"}
