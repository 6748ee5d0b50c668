"""`harness run` over the real Claude Code. An answer of the scripted sonnet costs $0.003."""

import json

import pytest

from support import actors, missions
from support.actors import ok
from support.missions import task
from support.model import ApiError, bash, tool


def pauses(box):
    moves = [json.loads(data) for _, data, _ in missions.events(box, "mission")]
    return [move["reason"] for move in moves if move["new"] == "paused"]


def test_the_spend_cap_stops_the_mission_with_a_checkpoint(box, host, set_up):
    set_up(budgets={"dollars": 0.005}, roles={"worker": {"effort": "low"}})
    missions.plan(box, task("T1"), task("T2", "T1"))
    efforts = []

    def worker(opening):
        efforts.append(opening.effort)
        yield from actors.worker(opening)

    with host.model(actors.cast(None, worker)):
        assert " of $0.005." in box.harness("run", expect=3).out
    assert missions.states(box) == {"T1": "merged", "T2": "ready"}
    assert "/harness:resume m1 --dollars 1" in (box.root / ".git/harness/m1/HANDOFF.md").read_text()
    assert efforts == ["low"]
    assert "to $0.01 (from the receipts of 1 task)" in missions.plan(box, task("T9")).out
    assert "cap of $1,000.00, 2M tokens" in box.person("resume", "m1", "--dollars", "$1,000", "--tokens", "2M").out
    assert [action["task"] for action in missions.actions(box, "m1")] == ["T2"]


def test_a_worker_that_runs_on_past_the_cap_is_ended_and_loses_nothing(box, host, set_up):
    set_up(budgets={"tokens": 2000, "repairs": 0})
    missions.plan(box)
    heard = []

    def runaway(opening):
        _, _, workspace, _ = yield from actors.claim(opening)
        yield from ok(tool("Write", file_path=f"{workspace}/half.txt", content="half\n"))
        while True:
            heard.append((yield tool("Read", file_path=f"{workspace}/README.md")).said)

    def finisher(opening):
        name, attempt, workspace, brief = yield from actors.claim(opening)
        assert attempt == 1 and "It is staged here" in brief
        yield from actors.deliver(name, workspace, {"rest.txt": "rest\n"})

    with host.model(actors.cast(None, runaway)):
        assert "16,500 tokens of 2,000 tokens" in box.harness("run", expect=3).out
    assert sum("reached its budget" in said for said in heard) == 2
    box.person("resume", "--tokens", "1M")
    with host.model(actors.cast(None, finisher)):
        box.harness("run")
    assert {"half.txt", "rest.txt"} <= missions.on_main(box)


def test_run_sits_out_a_rate_limit_and_an_outage_and_spends_no_repair(box, host, set_up):
    set_up(budgets={"repairs": 0, "agents": 1, "backoff": 0.2}, notify='echo "$HARNESS_EVENT" >> "$OUT/told"')
    missions.plan(box)
    allowance = ApiError(400, "invalid_request_error", "You have reached your specified API usage limits.")
    errors = [ApiError(429, "rate_limit_error"), allowance, ApiError(529, "overloaded_error")]

    def worker(opening):
        if (number := len(missions.events(box, "agent_ended"))) < len(errors):
            yield errors[number]
        yield from actors.worker(opening)

    with host.model(actors.cast(None, worker)):
        box.harness("run")
    assert [("429" in reason, "tries again at" in reason) for reason in pauses(box)] == [(True, True), (False, True)]
    assert [json.loads(data)["kind"] for _, data, _ in missions.events(box, "fault")] == ["transient"]
    assert missions.attempts(box) == {"T1": 1}
    assert (box.folder / "told").read_text() == "ended\n"


@pytest.mark.parametrize(
    "error",
    [ApiError(401, "authentication_error"), ApiError(400, "invalid_request_error", "Your credit balance is too low.")],
)
def test_what_no_retry_would_mend_pauses_for_a_person_at_once(box, host, set_up, error):
    set_up()
    missions.plan(box)
    with host.model(lambda opening: iter([error])):
        box.harness("run", expect=3)
    assert len(missions.events(box, "agent_started")) == len(pauses(box)) == 1
    assert (missions.states(box), missions.attempts(box)) == ({"T1": "ready"}, {"T1": 0})


def test_a_transient_failure_backs_off_and_ends_within_its_bound(box):
    missions.set_up(box, "exit 75", budgets={"backoff": 0.05})
    missions.plan(box)
    box.harness("run", expect=3)
    assert (missions.states(box), missions.attempts(box)) == ({"T1": "held"}, {"T1": 0})
    failed, started = ([at for *_, at in missions.events(box, kind)] for kind in ("fault", "agent_started"))
    assert len(started) == 6
    # Only a lower bound, which load cannot break.
    assert all(started[n + 1] - failed[n] >= 0.05 * 2**n for n in range(5))


def test_the_receipt_names_the_model_that_answered(box, host, set_up):
    set_up(gates={"security": {"agent": "reviewer-security"}})
    missions.plan(box)
    with host.model(actors.cast(None)) as model:
        model.stand_ins = {"claude-opus-5-6": "claude-sonnet-5-6"}
        box.harness("run")
    receipt = box.harness("receipt").out
    assert "model asked for: opus" in receipt
    assert "model that answered: claude-sonnet-5-6 (the worker's too)" in receipt


def test_a_run_that_waits_for_its_allowance_obeys_resume_and_stop(box, host, set_up):
    set_up(budgets={"backoff": 900})
    missions.plan(box)
    with host.model(lambda opening: iter([ApiError(429, "rate_limit_error")])), missions.spawn(box, "run") as run:
        try:
            missions.until(lambda: len(pauses(box)) == 1)
            box.harness("resume")
            missions.until(lambda: len(pauses(box)) == 2)
        finally:
            box.harness("stop")
        assert run.wait(120) == 1
    missions.assert_tidy(box)


def test_an_agent_that_is_killed_is_still_paid_for(box, host, set_up):
    set_up()
    missions.plan(box)

    def worker(opening):
        yield bash("git status")
        yield bash("harness status")
        box.harness("stop")
        missions.until(lambda: missions.events(box, "agent_ended"))

    with host.model(actors.cast(None, worker)):
        box.harness("run", expect=1)
    assert not missions.events(box, "usage")
    assert box.harness("receipt", "--json").json["totals"]["dollars"] >= 0.003


def test_the_configs_prices_replace_the_hosts_account(box, host, set_up):
    set_up(prices={"sonnet": {"input": 0, "cache_read": 0, "output": 1000}})
    missions.plan(box, task("T1"))
    with host.model(actors.cast(None, actors.worker)):
        box.harness("run")
    (usage,) = (json.loads(data) for _, data, _ in missions.events(box, "usage"))
    output = sum(used["outputTokens"] for used in usage["modelUsage"].values())
    assert output > 0
    assert usage["total_cost_usd"] == pytest.approx(output / 1000)
