import random

import pytest

from support import missions
from support.missions import task

BAD_PLANS = {
    "cycle": ("- {id: A, title: a, needs: [B]}\n- {id: B, title: b, needs: [A]}", "cycle"),
    "unknown dependency": ("- {id: T1, title: a}\n- {id: T2, title: b, needs: [T11]}", ":4: tasks[1].needs"),
    "duplicate id": ("- {id: A, title: a}\n- {id: A, title: b}", ":4: tasks[1].id: The id 'A' is a duplicate"),
    "misspelt key": ("- {id: A, title: a, neds: [B]}", "Did you mean 'needs'?"),
    "path in an id": ("- {id: ../../x, title: a}", "tasks[0].id"),
    "command in an id": ("- {id: '$(touch x)', title: a}", "tasks[0].id"),
    "no tasks": ("  []", "at least one task"),
}


@pytest.mark.parametrize(("tasks", "message"), BAD_PLANS.values(), ids=BAD_PLANS)
def test_a_bad_plan_names_the_place_and_changes_nothing(box, tasks, message):
    missions.set_up(box)
    (box.folder / "plan.yaml").write_text(f"title: Test\ntasks:\n{tasks}\n")
    said = box.harness("plan", "../plan.yaml", expect=2).err
    assert "plan.yaml:" in said and message in said
    assert missions.status(box) == {"mission": None, "tasks": []}


def test_outside_a_repository_or_before_opting_in_nothing_is_written(box):
    assert "git init" in box.harness("status", cwd=box.home, expect=2).err
    box.commit({"README.md": "x"})
    assert "harness init --yes" in box.harness("status", expect=2).err
    assert not (box.root / ".git/harness").exists()


def test_a_title_stays_text(box):
    title = "$(touch pwned) `touch pwned` '; touch pwned \x1b[31m"
    missions.set_up(box)
    missions.plan(box, task("a.lock", title=title))
    assert "\x1b" not in box.harness("run").text
    assert "$(touch pwned)" in box.git("log", "-1", "--format=%s")
    assert not box.find("pwned")


def test_nothing_starts_until_a_person_approves(box):
    missions.set_up(box, approvals={"plan": "human"})
    missions.plan(box)
    assert [action["do"] for action in missions.actions(box)] == ["ask"]
    box.harness("run", expect=3)
    box.harness("claim", "T1", expect=1)
    box.harness("approve", expect=1, stdin="yes\n")
    box.person("approve", expect=1, env={"CLAUDECODE": "1"})
    box.harness("stop")
    box.harness("resume")
    box.harness("run", expect=3)
    box.person("approve")
    box.harness("run")


def test_a_second_draft_replaces_the_first_and_the_file_is_frozen(box):
    missions.set_up(box, approvals={"plan": "human"})
    missions.plan(box, task("OLD"))
    missions.plan(box, task("NEW"))
    (box.folder / "plan.yaml").write_text("title: Other\ntasks: [{id: X, title: x}]")
    box.person("approve", "m1", expect=1)
    box.person("approve")
    box.harness("run")
    assert missions.states(box) == {"NEW": "merged"}


def test_one_of_many_racing_claims_wins(box):
    missions.set_up(box)
    missions.plan(box)
    racers = [missions.spawn(box, "claim", "T1") for _ in range(6)]
    assert sorted(racer.wait() for racer in racers) == [0, 1, 1, 1, 1, 1]
    assert missions.attempts(box) == {"T1": 1}


def test_tasks_that_share_a_lock_take_turns(box):
    missions.set_up(box)
    missions.plan(box, task("A", lock="schema"), task("B", lock="schema"), task("C"))
    assert [action["task"] for action in missions.actions(box)] == ["A", "C"]
    missions.build(box, "A")
    assert "holds the lock schema" in box.harness("claim", "B", expect=1).err
    box.harness("step")
    box.harness("claim", "B")


def test_two_open_missions_keep_their_tasks_apart(box):
    missions.set_up(box)
    missions.plan(box, task("T1"))
    missions.plan(box, task("T1"), task("T2"))
    assert "m2/T1, m1/T1" in box.harness("claim", "T1", expect=2).err
    box.harness("run", "m1")
    assert missions.states(box, "m2") == {"T1": "ready", "T2": "ready"}


@pytest.mark.parametrize("seed", [1, 2])
def test_no_task_starts_before_its_needs_have_merged(box, seed):
    chance = random.Random(seed)
    names = [f"T{n}" for n in range(8)]
    needs = {name: chance.sample(names[:n], min(n, chance.randint(0, 2))) for n, name in enumerate(names)}
    missions.set_up(box, worker=f'ls > "$OUT/$HARNESS_TASK.saw"; {missions.WORKER}')
    missions.plan(box, *chance.sample([task(name, *needs[name]) for name in names], len(names)))
    box.harness("run")
    for name in names:
        assert {f"{need}.txt" for need in needs[name]} <= set((box.folder / f"{name}.saw").read_text().split())
    missions.assert_tidy(box)
