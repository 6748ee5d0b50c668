"""What is due in a running mission."""

import pytest

from harness.model.agenda import MIN_BACKLOG, Situation, due
from harness.model.records import Agent, Amendment, Mission, MissionKind, Stage, Task, TaskState
from harness.model.role import Role
from harness.model.spec import Spec

REVIEWER = Role.of("reviewer", {})


def task(name, state="ready", **fields):
    return Task(id=name, mission="m1", title=name, state=TaskState(state), **fields)


def agent(name, gate=""):
    return Agent(id="a1", mission="m1", task=name, role="worker", gate=gate, runs="host")


def agenda(*tasks, mission=None, **facts):
    """The agents and the jobs, as words."""
    whole = Mission(id="m1", title="", target="main", created=0, **mission or {})
    openings, jobs = due(Situation(whole, list(tasks), **{"agents": [], "workers": 2, "agents_left": 99} | facts))
    return [f"{each.id} {gate}".strip() for each, gate in openings], [f"{job.kind} {job.task}".strip() for job in jobs]


def test_the_critical_path_starts_first_then_repairs_then_the_plans_order():
    tasks = task("A"), task("B"), task("C", "rejected", attempts=1), task("D", rank=3)
    assert agenda(*tasks, workers=3) == (["D", "C", "A"], [])


def test_an_agent_at_work_keeps_its_task_and_its_place():
    assert agenda(task("A"), task("B"), task("C"), agents=[agent("A")]) == (["B"], [])


def test_reviewers_come_before_workers_and_no_gate_gets_two():
    judged = task("B", "in_review", reviews={"style": REVIEWER, "security": REVIEWER})
    assert agenda(task("A"), judged, agents=[agent("B", "style")]) == (["B security", "A"], [])
    assert agenda(task("A"), judged, agents_left=1) == (["B style"], [])


def test_one_door_job_serves_every_approved_task_and_comes_first():
    tasks = task("A", "submitted"), task("B", "approved"), task("C", "approved"), task("D", stage=Stage.MILESTONE)
    assert agenda(*tasks, orphans=True) == ([], ["door", "check A", "check D", "tidy"])


def test_a_plain_branch_gets_no_worker_and_one_that_is_only_reviewed_no_door():
    branch = {"kind": MissionKind.BRANCH, "source": "topic"}
    assert agenda(task("A", "rejected"), mission=branch) == ([], [])
    assert agenda(task("A", "approved"), mission=branch | {"lands": False}) == ([], [])


def test_what_an_amendment_would_change_stays_where_it_is():
    amendment = Amendment("hash", [], ["A", "B"], [], frozen=["A", "B"])
    assert agenda(task("A"), task("B", "approved"), task("C"), mission={"amendment": amendment}) == (["C"], [])


def test_a_cap_pauses_the_mission_only_once_nothing_is_under_way():
    assert agenda(task("A"), capped=True) == ([], ["pause"])
    assert agenda(task("A"), task("B", "submitted"), capped=True) == ([], ["check B"])
    assert agenda(task("A"), task("B", "in_progress"), agents=[agent("B")], capped=True) == ([], [])
    assert agenda(task("A", "held"), capped=True) == ([], [])


def test_a_back_off_delays_agents_but_not_jobs():
    assert agenda(task("A"), task("B", "submitted"), backing_off=True) == ([], ["check B", "backoff"])


@pytest.mark.parametrize(("locks", "starts"), [({}, ["A"]), ({"db": "m1/B"}, ["B"]), ({"db": "m2/A"}, [])])
def test_a_lock_lets_one_task_work_at_a_time(locks, starts):
    assert agenda(*(task(name, spec=Spec(lock="db")) for name in "AB"), locks=locks) == (starts, [])


def test_tasks_that_keep_conflicting_are_repaired_one_at_a_time():
    assert agenda(*(task(name, "rejected", faults={"conflict": 2}) for name in "AB")) == (["A"], [])


def test_workers_wait_while_the_tidying_is_far_behind():
    assert agenda(task("A"), untidy=MIN_BACKLOG) == (["A"], ["tidy"])
    assert agenda(task("A"), untidy=MIN_BACKLOG + 1) == ([], ["tidy"])
    assert agenda(task("A"), untidy=MIN_BACKLOG + 1, minds_backlog=False) == (["A"], ["tidy"])
