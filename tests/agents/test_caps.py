"""Caps on a whole mission, with programs for roles."""

import pytest

from support import missions
from support.missions import APPROVE, WORKER, task
from support.nights import typed

CHAIN = [task("T1"), task("T2", "T1")]


def test_at_a_cap_work_in_flight_lands_and_only_a_person_raises_it(box):
    missions.set_up(box, budgets={"agents": 2}, notify='echo "$HARNESS_COMMAND" >> "$OUT/told"')
    assert "may need 3 agents before any repair" in missions.plan(box, task("T1"), task("T2"), task("T3")).out
    assert "2 agents of 2 agents" in box.harness("run", expect=3).out
    assert missions.states(box) == {"T1": "merged", "T2": "merged", "T3": "ready"}
    assert "State: paused. It has reached its cap" in (box.root / ".git/harness/m1/HANDOFF.md").read_text()
    assert (box.folder / "told").read_text() == "harness resume m1 --agents 3\n"
    assert "--agents 3" in box.person("resume", expect=1).err
    assert "no person present" in box.harness("resume", "--agents", "3", expect=1).err
    assert "already used 2 agents" in box.person("resume", "--agents", "2", expect=2).err
    # Nor does a stop and a fresh start get past it.
    box.harness("stop")
    box.harness("resume")
    assert "nothing new starts" in box.harness("claim", "T3", expect=1).err
    box.harness("run", expect=3)
    box.person("resume", "--agents", "3")
    box.harness("run")
    assert missions.attempts(box) == {"T1": 1, "T2": 1, "T3": 1}
    missions.assert_tidy(box)


def test_at_a_cap_every_question_shows_and_each_command_that_is_offered_works(box):
    missions.set_up(box, reviewer="echo '{verdict: approve, confidence: low}'", budgets={"agents": 3, "workers": 1})
    tasks = task("T1"), task("T2", "T1"), task("T3")
    assert "may need 6 agents before any repair, and it pauses after 3" in missions.plan(box, *tasks).out
    box.harness("run", expect=3)
    cap, held = missions.actions(box)
    assert (cap["command"], held["task"]) == ("harness resume m1 --agents 6", "T1")
    said = typed(box, "approve", "m1")["reason"]
    assert "/harness:resume m1 --agents 6" in said and "/harness:approve m1/T1" in said and "harness " not in said
    assert '--send-back "say go vet"' in typed(box, "approve", "T1 --send-back say go vet")["reason"]
    assert "2 more repairs, and is still held" in box.person("approve", "T1", "--repairs", "2").out
    assert "harness resume m1 --agents 4\n" in box.person("approve", "T2", "--drop").out
    assert "harness resume m1\n" in box.person("approve", "T3", "--drop").out
    box.person("resume")
    assert "can leave" not in typed(box, "approve", "T1 --repairs 1")["systemMessage"]
    box.person("approve", "T1")
    box.harness("run")
    assert "T1.txt" in missions.on_main(box)


def test_an_approval_says_when_the_cap_on_agents_is_too_low(box):
    missions.set_up(box, reviewer=APPROVE, budgets={"agents": 1}, approvals={"plan": "human"})
    missions.plan(box)
    said = typed(box, "approve")["systemMessage"]
    assert "/harness:resume m1 --agents 2" in said and "can leave" not in said


def test_the_cap_on_time_is_lifted_by_a_commit_to_the_config(box):
    missions.set_up(box, f"sleep 0.4; {WORKER}", budgets={"hours": 0.0001})
    missions.plan(box, *CHAIN)
    assert "of 0.0001 hours" in box.harness("run", expect=3).out
    assert missions.states(box) == {"T1": "merged", "T2": "ready"}
    missions.set_up(box, budgets={"hours": 1})
    box.harness("resume")
    box.harness("run")


def test_a_plan_narrows_the_budgets_and_neither_it_nor_its_amendment_widens_them(box):
    missions.set_up(box, budgets={"dollars": 30, "workers": 3})
    tasks = [task("T1"), task("T2")]
    shown = missions.plan(box, *tasks, budgets={"dollars": 900, "agents": 7, "workers": 1, "repairs": 0}).out
    assert "Caps: $30.00, 80M tokens, 5 hours, 7 agents, 1 worker at once." in shown
    assert "asks for $900.00, but can only narrow" in shown
    assert [each["repairs_left"] for each in missions.status(box)["tasks"]] == [0, 0]
    wider = {"title": "Test", "tasks": tasks, "budgets": {"agents": 20}}
    assert "7 agents, 1 worker" in box.harness("plan", "-", "--amend", "m1", stdin=str(wider)).out
    assert [action["task"] for action in missions.actions(box)] == ["T1"]


def test_the_defaults_are_finite_and_grow_with_the_plan(box):
    missions.set_up(box, None, gates={"security": {"agent": "reviewer-security"}}, approvals={"plan": "human"})
    small = missions.plan(box).out
    assert "Quote: $0.22 to $2.48 (a guess until there are receipts)." in small
    assert "Caps: $30.00, 60M tokens, 4.5 hours, 28 agents, 4 workers at once." in small
    large = missions.plan(box, *(task(f"T{n}") for n in range(300))).out
    assert "Caps: $3,020.00, 6,040M tokens, 154 hours, 2,420 agents" in large
    assert "pause" not in large
    # What a person approves can pass a default.
    assert "Caps: $500.00" in missions.plan(box, budgets={"dollars": 500}).out
    assert missions.status(box)["mission"]["caps"]["dollars"] == 500


def test_a_persons_branch_is_not_strangled_by_its_earlier_reviews(box):
    reviewer = f'grep -q done a.txt && {APPROVE} || echo "{{verdict: request_changes, findings: [{{severity: P0, file: a.txt, line: 1, summary: No.}}]}}"'  # noqa: E501
    missions.set_up(box, reviewer=reviewer, budgets={"agents": 1})
    box.git("switch", "-qc", "topic")
    box.commit({"a.txt": "half\n"})
    box.harness("merge", expect=1)
    box.commit({"a.txt": "done\n"})
    box.harness("merge")


def test_what_a_program_costs_is_unknown(box):
    missions.set_up(box, reviewer=APPROVE)
    assert "Quote: cost unknown" in missions.plan(box).out
    assert "cost unknown" in box.harness("run").out
    receipt = box.harness("receipt").out
    assert "tokens unknown, cost unknown" in receipt
    assert "model that answered: unknown (not known to differ from the worker's)" in receipt


@pytest.mark.parametrize("figure", ["nan", "inf", "0", "-5", "1,5", "lots"])
def test_a_cap_is_a_finite_number(box, figure):
    assert "above zero" in box.harness("resume", f"--dollars={figure}", expect=2).err


def test_doctor_objects_when_a_cheaper_model_plans(box):
    def objections(files=None, **roles):
        box.opt_in(files, roles={name: {"model": model} for name, model in roles.items()})
        return [line for line in box.harness("doctor", expect=None).out.splitlines() if "is cheaper than" in line]

    assert objections(lead="claude-opus-5-6", worker="claude-opus-4-8") == []
    (found,) = objections(lead="sonnet", worker="us.anthropic.claude-opus-4-8-v1:0")
    assert "plans (sonnet)" in found
    (found,) = objections({".claude/settings.json": {"model": "haiku"}})
    assert "plans (haiku) is cheaper than the one that works (sonnet)" in found
