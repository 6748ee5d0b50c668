"""Each hint about how to go on is a command that works in the state that printed it."""

import re
import shlex
import signal

import pytest

from support import missions
from workflows.loops import audit

HINT = re.compile(
    r"(?:[Gg]o on(?: with)?|Take it up again(?: with)?|Drive it|driving it|answer with|Take it over with"
    r"|Approve it|Try again|raises it with|another round with|Raise[\w ]*): +(harness .*)"
)


def follow(box, said):
    """Run hint after hint as a person would, until none is left. Returns the last answer."""
    assert HINT.search(said), said
    for _ in range(6):
        if not (hint := HINT.search(said)):
            return said
        for command in hint[1].split(" && "):
            done = box.person(*shlex.split(command)[1:], expect=None)
            assert done.status in (0, 3), f"{command}, after:\n{said}\nanswered:\n{done.text}"
        said = done.text.replace("\r", "")
    raise AssertionError(f"the hints go round in a circle:\n{said}")


def unapproved(box):
    missions.set_up(box, approvals={"plan": "human"})
    return missions.plan(box).out


def stopped_before_approval(box):
    unapproved(box)
    return box.person("stop").out


def stopped_with_held_work(box):
    missions.set_up(box, protect=["T1.txt"])
    missions.plan(box)
    box.harness("run", expect=3)
    box.person("stop")
    return box.person("approve", "m1/T1").out


def at_a_cap(box):
    missions.set_up(box, budgets={"agents": 1})
    missions.plan(box, missions.task("T1"), missions.task("T2", "T1"))
    box.harness("run", expect=3)
    return box.person("resume", expect=1).text


def out_of_repairs(box):
    missions.set_up(box, worker=f'[ "$HARNESS_ATTEMPT" = 2 ] && {missions.WORKER}', budgets={"repairs": 0})
    missions.plan(box)
    return box.harness("run", expect=1).out


def claimed_by_hand(box):
    missions.set_up(box)
    missions.plan(box)
    missions.claim(box, "T1")
    return box.harness("run", expect=1).err


@pytest.mark.parametrize(
    "state", [unapproved, stopped_before_approval, stopped_with_held_work, at_a_cap, out_of_repairs, claimed_by_hand]
)
def test_the_hints_lead_to_a_complete_mission(box, state):
    assert "complete" in follow(box, state(box))


def test_the_hints_lead_back_to_a_stopped_loop(box):
    missions.set_up(box)
    audit.freeze(box)
    assert "harness loop --check m1" in follow(box, box.person("stop").out)


def test_after_ctrl_c_the_next_worker_finds_the_edits_and_nothing_is_listed_as_kept(box):
    first = 'echo half > half.txt; touch "$OUT/began"; sleep 100'
    missions.set_up(box, worker=f'if [ -e "$OUT/began" ]; then cat > "$OUT/brief"; {missions.COMMIT}; else {first}; fi')
    missions.plan(box)
    run = missions.spawn(box, "run")
    missions.until((box.folder / "began").exists)
    run.send_signal(signal.SIGTERM)  # which harness takes as Ctrl-C, also where the tests ignore that
    summary = follow(box, run.communicate()[0])
    assert "half.txt" in missions.on_main(box) and "kept" not in summary
    brief = (box.folder / "brief").read_text()
    assert "It is staged here" in brief and "commits are here" not in brief
