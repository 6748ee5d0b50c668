"""The same bounds inside a session of the real Claude Code."""

import json

import pytest

from support import actors, missions
from support.actors import ok
from support.missions import task
from support.model import ApiError, bash, tool

CACHED = {
    "input_tokens": 7,
    "cache_read_input_tokens": 30_000,
    "cache_creation_input_tokens": 5000,
    "cache_creation": {"ephemeral_5m_input_tokens": 3000, "ephemeral_1h_input_tokens": 2000},
}


def totals(box):
    return box.harness("receipt", "--json").json["totals"]


def test_the_cap_counts_every_transcript_and_agrees_with_the_host(box, host, set_up):
    # The worker's four answers cost $0.08, so only the lead's own can reach the cap.
    set_up(budgets={"dollars": 0.1}, roles={"worker": {"effort": "low"}})
    missions.plan(box, task("T1"), task("T2", "T1"))
    asked = []

    def worker(opening):
        asked.append((opening.model, opening.effort))
        name, _, workspace, _ = yield from actors.claim(opening)
        yield from actors.deliver(name, workspace, {"a.txt": "a\n", "b.txt": "b\n"})  # one answer on two lines

    def main():
        (first,) = missions.actions(box)
        call = actors.launch(first)
        call["input"] |= {"model": "fable", "effort": "max"}
        yield from ok(call)
        yield from actors.lead()

    result = host.run(actors.cast(main, worker), "/harness:resume", usage=CACHED)
    assert missions.status(box)["mission"]["state"] == "paused"
    assert missions.states(box) == {"T1": "merged", "T2": "ready"}
    assert asked == [("claude-sonnet-5-6", "low")]
    assert totals(box)["dollars"] == pytest.approx(result["total_cost_usd"])
    assert totals(box)["models"] == sorted(result["modelUsage"])
    assert "It has reached its cap" in (box.root / ".git/harness/m1/HANDOFF.md").read_text()


def test_a_subagent_that_runs_on_past_the_cap_is_ended(box, host, set_up):
    set_up(budgets={"tokens": 8000, "repairs": 0})
    missions.plan(box)

    def runaway(opening):
        _, _, workspace, _ = yield from actors.claim(opening)
        while True:
            yield tool("Read", file_path=f"{workspace}/README.md")

    host.run(actors.cast(actors.lead, runaway), "/harness:resume")
    assert missions.status(box)["mission"]["state"] == "paused"
    assert (missions.states(box), missions.attempts(box)) == ({"T1": "ready"}, {"T1": 0})


def test_a_refused_permission_an_outage_and_a_rate_limit_spend_no_repair(box, host, set_up):
    set_up(budgets={"repairs": 0, "backoff": 0.1})
    missions.plan(box)
    endings = [bash("npm install left-pad"), ApiError(500, "api_error"), ApiError(429, "rate_limit_error")]

    def worker(opening):
        _, _, workspace, _ = yield from actors.claim(opening)
        yield from ok(tool("Write", file_path=f"{workspace}/{len(endings)}.txt", content="draft\n"))
        yield endings.pop(0)

    host.run(actors.cast(actors.lead, worker), "/harness:resume")
    faults = [json.loads(data) for _, data, _ in missions.events(box, "fault")]
    assert [fault["kind"] for fault in faults] == ["permission", "transient"]
    assert "npm install left-pad" in faults[0]["reason"]
    mission = missions.status(box)["mission"]
    assert mission["state"] == "paused" and "429" in mission["reason"]
    with host.model(actors.cast(None)):
        box.harness("run")
    assert missions.attempts(box) == {"T1": 1}
    assert {"1.txt", "2.txt", "3.txt", "T1.txt"} <= missions.on_main(box)
