"""How tasks and missions change state."""

import ast
import copy
from pathlib import Path

import pytest

import harness
from harness.model import events
from harness.model.records import Amendment, Hold, HoldKind, Mission, MissionKind, Stage, Task
from harness.model.records import TaskState as State
from harness.model.transitions import FAULT_BOUNDS, TRANSITIONS, after, consequences, ending, enter, rejected
from harness.system.record import from_json, to_json


def task(name="A", state="waiting", *needs, **fields):
    return Task(id=name, mission="m1", title=name, state=State(state), needs=list(needs), **fields)


def moves(*tasks):
    before = copy.deepcopy(tasks)
    found = [(new.id, new.state) for _, new in consequences(list(tasks))]
    assert tasks == before
    return found


def test_every_state_has_its_transitions_and_can_be_reached():
    assert set(TRANSITIONS) == set(State) == {State.WAITING}.union(*TRANSITIONS.values())


@pytest.mark.parametrize("state", sorted(set(State) - {State.APPROVED, State.HELD, State.MERGED}))
def test_nothing_merges_that_was_not_approved_or_held(state):
    with pytest.raises(AssertionError, match="cannot go from"):
        after(task(state=state), events.Merged("abc", ""))


def test_only_a_merged_task_cannot_be_sent_back_to_wait():
    assert enter(task(state="approved"), State.WAITING).state == "waiting"
    with pytest.raises(AssertionError):
        enter(task(state="merged"), State.WAITING)


@pytest.mark.parametrize(
    ("state", "event", "path"),
    [
        ("ready", events.Started(), "claimed in_progress"),
        ("ready", events.Finished("why"), "submitted checking approved merged"),
        ("checking", events.Finished("why"), "approved merged"),
        ("rejected", events.RoundEnded(State.READY, "why"), "submitted checking waiting ready"),
        ("ready", events.RoundEnded(State.FAILED, "why"), "submitted checking failed"),
        ("checking", events.SentBack("why"), "rejected"),
        ("checking", events.Deferred("why"), "waiting"),
    ],
)
def test_an_event_takes_a_task_along_its_path_and_leaves_the_original_alone(state, event, path):
    given = task(state=state)
    *between, last = after(given, event)
    assert [step.state for step in (*between, last)] == path.split()
    assert last.reason == getattr(event, "reason", "") and not any(step.reason for step in between)
    assert given == task(state=state)


def test_a_submission_opens_the_next_round_and_ends_the_hold():
    held = task(state="held", round=2, hold=Hold(kind=HoldKind.DECISION, back=State.SUBMITTED))
    [now] = after(held, events.Submitted("abc"))
    assert (now.state, now.round, now.commit, now.hold) == ("submitted", 3, "abc", None)


@pytest.mark.parametrize("cause", FAULT_BOUNDS)
def test_a_fault_spends_no_repair_and_waits_for_a_person_past_its_bound(cause):
    now, fault = task(state="approved"), events.Faulted(cause, "why", retry=State.APPROVED)
    for _ in range(FAULT_BOUNDS[cause]):
        [now] = after(now, fault)
        assert now.state == "approved"
    [now] = after(now, fault)
    assert now.held_for(HoldKind.FAULT) and now.spent == 0
    [now] = after(now, events.Released())
    assert (now.state, now.faults, now.hold, now.reason) == ("approved", {}, None, "")


@pytest.mark.parametrize(
    ("fields", "gates", "outcome"),
    [
        ({"spent": 1}, {"tests": None}, "rejected: why"),
        ({"spent": 2}, {}, "failed: No repair is left after 3 failed attempts. why"),
        ({"spent": 2, "granted": 1}, {}, "rejected: why"),
        ({"repairs": 0}, {}, "failed: No repair is left after 1 failed attempt. why"),
        ({}, {"lint": 0}, "failed: The gate lint has no repair left. why"),
        ({"failure": "same"}, {}, "failed: Two rounds in a row failed in the same way. why"),
    ],
)
def test_a_failure_spends_a_repair_or_ends_the_task(fields, gates, outcome):
    now = rejected(task(state="checking", **fields), "why", "same", 2, gates)
    assert f"{now.state}: {now.reason}" == outcome


def test_a_task_is_ready_once_all_its_needs_have_merged():
    tasks = task("A", "merged"), task("B", "approved"), task("C", "waiting", "A"), task("D", "waiting", "A", "B")
    assert moves(*tasks) == [("C", "ready")]


def test_a_failure_blocks_all_that_follows_until_it_gets_another_try():
    assert moves(task("A", "failed"), task("B", "waiting", "A"), task("C", "waiting", "B")) == [
        ("B", "blocked"),
        ("C", "blocked"),
    ]
    assert moves(task("A", "rejected"), task("B", "blocked", "A")) == [("B", "waiting")]


def test_a_stage_goes_on_without_what_was_dropped_and_a_pilot_without_what_failed():
    delivery, pilot = (
        task("D", "waiting", "A", stage=Stage.DELIVERY),
        task("P", "waiting", "A", stage=Stage.FIRST_SLICE),
    )
    assert moves(task("A", "dropped"), delivery, pilot) == [("D", "ready"), ("P", "ready")]
    assert moves(task("A", "failed"), delivery, pilot) == [("D", "blocked"), ("P", "ready")]


@pytest.mark.parametrize(("state", "back"), [("approved", "submitted"), ("rejected", "rejected"), ("ready", "ready")])
def test_work_waits_while_its_need_is_off_the_branch_and_then_goes_on(state, back):
    [(_, waiting)] = consequences([task("A", "held", removed="abc"), task("B", state, "A")])
    assert waiting.state == "waiting"
    assert moves(task("A", "merged"), waiting) == [("B", back)]


@pytest.mark.parametrize(
    ("fields", "states", "end"),
    [
        ({}, "merged dropped", "complete"),
        ({}, "merged held", None),
        ({}, "failed blocked", "budget_exhausted"),
        ({}, "dropped blocked", "blocked"),
        ({"amendment": Amendment("hash", [], [], [], [])}, "merged", None),
        ({"kind": MissionKind.BRANCH, "source": "topic"}, "rejected", "blocked"),
        ({"kind": MissionKind.BRANCH, "source": "topic", "lands": False}, "approved", "stopped"),
    ],
)
def test_how_a_mission_ends(fields, states, end):
    mission = Mission(id="m1", title="", target="main", created=0, **fields)
    found = ending(mission, [task(state, state) for state in states.split()])
    assert (found and found[0]) == end


@pytest.mark.parametrize(
    "hold",
    [
        {},
        {"kind": "decision", "back": "ready", "findings": ["F1"], "results": ["one"]},
        {"kind": "removed", "back": "submitted", "there_at": "abc", "reverted_at": "def"},
        {"back": "rejected", "reason": "why"},
    ],
)
def test_a_hold_is_stored_as_it_was_read(hold):
    assert to_json(from_json(Task, {"id": "A", "title": "", "hold": hold}))["hold"] == hold


def test_nothing_outside_the_engine_assigns_a_state():
    """The import lint keeps other code from `states`. This keeps it from going around that module."""
    root, found = Path(harness.__file__).parent, []
    for path in root.rglob("*.py"):
        source = path.read_text()
        if root / "engine" in path.parents or "harness.model.records" not in source:
            continue
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Assign):
                names = {getattr(part, "attr", None) or getattr(part, "id", None) for part in ast.walk(node.value)}
                fields = {getattr(part, "attr", None) for target in node.targets for part in ast.walk(target)}
                if "hold" in fields or ("state" in fields and names & {"TaskState", "MissionState"}):
                    found.append(f"{path.relative_to(root)}:{node.lineno}")
    assert found == []
