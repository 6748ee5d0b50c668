"""The mission workflow's own steps, wave after wave."""

import shutil

import pytest

from end_to_end.github import actions
from support import actors, missions
from support.host import Host
from support.missions import task
from support.repos import Sandbox

WORKFLOW = "harness-mission.yml"


def set_up(box, hub, tasks, **config):
    plan = {"plans/big.yaml": {"title": "Big", "tasks": tasks}}
    missions.set_up(box, files=plan, deliver="pr", approvals={}, ci={"grace": 0}, budgets={"workers": 3}, **config)
    actions.install(box)


def next_wave(hub, **options):
    hub.dispatches.remove((WORKFLOW, {}))
    return actions.dispatched(hub, WORKFLOW, "github-actions[bot]", **options)


def saved_state(box, hub):
    reader = Sandbox(box.folder / f"reader-{next(hub.ids)}")
    reader.git("remote", "add", "origin", hub.bare)
    reader.git("pull", "-q", "origin", "main")
    reader.harness("ci", "state")
    return reader


@pytest.mark.timeout(900)
def test_twelve_tasks_on_three_runners_with_one_killed(box, hub):
    worker = f"""test "$HARNESS_TASK" = T5 && mkdir "$OUT/killed" && kill -9 $PPID && exit
        test "$HARNESS_TASK" != T12 || test -f T1.txt -a -f T5.txt -a -f T9.txt || exit
        if test "$HARNESS_TASK$HARNESS_ATTEMPT" = T21; then echo BAD >T2.txt; {missions.COMMIT}; exit; fi
        {missions.WORKER}"""
    tasks = [*(task(f"T{n}") for n in range(1, 12)), task("T12", "T1", "T5", "T9")]
    gates = {"lint": missions.NO_BAD, "review": {"agent": "critic", "paths": ["T1.txt"]}}
    set_up(box, hub, tasks, worker=worker, gates=gates, reviewer=f"test -f T1.txt && {missions.APPROVE}")
    start = hub.tip()
    hub.ci = lambda head: hub.check(head, "harness")

    runs = [actions.dispatched(hub, WORKFLOW, plan="plans/big.yaml")]
    while (WORKFLOW, {}) in hub.dispatches and len(runs) < 10:
        runs.append(next_wave(hub))
    assert all(run.results["deliver"] == "success" for run in runs), runs[-1].log
    assert [run.results["work"] for run in runs].count("failure") == 1
    assert max(sum("worker" in entry["name"] for entry in run.matrix) for run in runs) == 3

    (pull,) = hub.pulls.values()
    assert pull["draft"] and hub.tip() == start and hub.dispatches == [("harness-gate.yml", {"number": "1"})]
    landed = hub.git("log", "--format=%(trailers:key=Harness-Task,valueonly)", pull["head"]["sha"]).split()
    assert sorted(landed) == sorted(f"m1/T{n}" for n in range(1, 13))
    reader = saved_state(box, hub)
    assert missions.attempts(reader) == {f"T{n}": 2 if n == 2 else 1 for n in range(1, 13)} | {"delivery": 0}
    assert [name for name, data, _ in missions.events(reader, "fault") if "runner" in data] == ["T5"]

    pull["draft"] = False
    box.person("merge", "--pr", "1")
    assert hub.files() >= {f"T{n}.txt" for n in range(1, 13)}


def test_a_late_or_duplicate_result_is_refused(box, hub):
    set_up(box, hub, [task("T1"), task("T2")])
    held_up = box.folder / "held-up"

    def lose_one_and_double_the_other(run):
        shutil.move(run.artifacts / "result-m1-a1", held_up)
        shutil.copy(run.artifacts / "result-m1-a2/m1-a2.json", run.artifacts / "result-m1-a2/m1-a2-again.json")

    first = actions.dispatched(hub, WORKFLOW, plan="plans/big.yaml", before={"collect": lose_one_and_double_the_other})
    assert "Refused the result m1-a2-again.json" in first.log

    def deliver_it_late(run):
        shutil.rmtree(run.artifacts / "result-m1-a3")
        shutil.copytree(held_up, run.artifacts / "result-m1-a1")

    assert "m1-a1.json: it is late" in next_wave(hub, before={"collect": deliver_it_late}).log
    state = hub.git("rev-parse", "refs/harness/state")
    first.job("deliver")
    assert "the mission has moved on" in first.log and hub.git("rev-parse", "refs/harness/state") == state
    assert missions.states(saved_state(box, hub)) == {"T1": "ready", "T2": "merged", "delivery": "waiting"}


def test_a_secret_never_leaves_its_runner_and_a_person_can_stop_the_mission(box, hub):
    set_up(box, hub, [task("T1")], worker=f'echo "$ANTHROPIC_API_KEY" >key.txt; {missions.WORKER}')
    refused = actions.dispatched(hub, WORKFLOW, "helper[bot]", plan="plans/big.yaml")
    assert "cannot approve a plan" in refused.log and refused.results["work"] == "skipped"
    actions.dispatched(hub, WORKFLOW, plan="plans/big.yaml")
    hub.dispatches.clear()
    assert actions.dispatched(hub, WORKFLOW, command="stop m1").results["deliver"] == "success"
    assert hub.dispatches == []

    reader = saved_state(box, hub)
    status = missions.status(reader)
    assert status["mission"]["state"] == "stopped" and "a secret in key.txt" in status["tasks"][0]["reason"]
    assert reader.git("show", f"{status['tasks'][0]['commit']}:T1.txt") == "1"
    assert "dummy-model-key" not in reader.git("log", "--all", "--patch")
    assert "run state of its own" in reader.harness("ci", "state", expect=1).err


def test_claude_code_builds_reviews_and_gates_on_runners(box, hub):
    def cast(opening):
        return (actors.reviewer if "harness brief" in opening.prompt else actors.worker)(opening)

    set_up(box, hub, [task("T1")], worker=None, gates={"security": {"agent": "reviewer-security"}})
    with Host(box).model(cast):
        built = actions.dispatched(hub, WORKFLOW, plan="plans/big.yaml")
        reviewed = next_wave(hub)
        assert hub.pulls, built.log + reviewed.log
        gated = actions.dispatched(hub, "harness-gate.yml", "github-actions[bot]", number="1")
    assert hub.status(hub.pulls[1]["head"]["sha"])["state"] == "success", gated.log
    assert "passed  security" in hub.comments[0]["body"]
    assert len(missions.events(saved_state(box, hub), "usage")) == 2
