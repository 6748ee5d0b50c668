"""A mission's time, from events alone."""

import random

import pytest

from harness.engine.state import clock
from harness.engine.state.clock import Span
from harness.model.records import Mission, MissionState
from harness.system.store import Event


def told(state, *happenings):
    """The period and the waits of a mission that was approved at 100, and is looked at at 1000."""
    mission = Mission(id="m1", title="", target="main", created=0, state=MissionState(state))
    happenings = [move(100, "running"), *happenings]
    events = [Event(number, at, "m1", task, kind, data) for number, (at, task, kind, data) in enumerate(happenings)]
    whole = clock.period(mission, events, 1000)
    return whole, clock.waits(mission, events, whole)


def move(at, new, task=""):
    return at, task, "transition" if task else "mission", {"new": new, "reason": "Why."}


def action(at, key, state):
    return at, "", "action", {"key": key, "state": state, "what": "deploy"}


@pytest.mark.parametrize(
    ("happenings", "seconds", "reason"),
    [
        ([move(110, "held", "T1"), move(120, "merged", "T2"), move(140, "submitted", "T1")], 30, "Held. Why."),
        ([move(110, "failed", "T1"), move(140, "ready", "T1")], 30, "Failed. Why."),
        ([move(110, "paused"), move(140, "running")], 30, "Paused. Why."),
        ([move(110, "stopped"), move(140, "running")], 30, "Stopped. Why."),
        ([(110, "", "stalled", {"reason": "Why."}), (140, "", "resumed", {})], 30, "Nothing was driving it. Why."),
        ([(110, "", "amendment", {"waits": True}), (140, "", "approval", {})], 30, "An amendment"),
        ([action(110, "a", "requested"), action(120, "b", "done"), action(140, "a", "approved")], 30, "An outside"),
        ([(140, "", "backed_off", {"seconds": 30})], 30, "The model's API failed"),
        ([(110, "", "dialog", {"call": "make"})], None, "Claude Code asked about: make"),
    ],
)
def test_each_kind_of_wait_has_its_length_and_reason(happenings, seconds, reason):
    whole, (wait,) = told("complete", *happenings, move(150, "complete"))
    assert whole == (100, 150) and (wait.start, wait.seconds) == (110, seconds) and wait.reason.startswith(reason)


def test_an_open_mission_counts_up_to_now_and_an_ended_one_stops_at_its_end():
    whole, (wait,) = told("running", move(110, "held", "T1"))
    assert whole == (100, 1000) and (wait.seconds, wait.is_over) == (890, False)
    assert told("blocked", move(110, "failed", "T1"), move(111, "blocked"), move(900, "dropped", "T1")) == (
        (100, 111),
        [],
    )


def test_a_long_silence_is_a_wait_unless_an_agent_or_a_gate_fills_it():
    agent = [(300, "T1", "agent_started", {"agent": "a1"}), (600, "T1", "agent_ended", {"agent": "a1"})]
    _, waits = told("complete", *agent, (900, "T1", clock.GATES_RAN, {"seconds": 299}), move(901, "complete"))
    assert waits == [clock.Wait(100, 200, "", clock.IDLE)]


def test_a_moment_that_several_spans_share_counts_once():
    chance = random.Random(3)
    for _ in range(200):
        spans = [Span(*sorted(chance.choices(range(30), k=2))) for _ in range(chance.randrange(6))]
        assert clock.length(spans) == len({second for span in spans for second in range(*span)})
