"""The `notify` command."""

import json

from support import missions, nights
from support.missions import plan, task
from support.nights import UNSURE, script

NOTIFY = '{ cat; echo; } >> "$OUT/notices"; echo "$PWD|$HARNESS_MESSAGE" >> "$OUT/messages"'


def notices(box):
    return [json.loads(line) for line in (box.folder / "notices").read_text().splitlines()]


def test_each_wait_and_the_end_are_told_once_and_without_waiting_for_other_work(box):
    # T2 goes on only once T1's notice is out.
    worker = f'[ $HARNESS_TASK = T1 ] || until grep -q T1 "$OUT/notices"; do sleep 0.1; done; {missions.WORKER}'
    missions.set_up(box, worker, nights.REVIEWER, notify=NOTIFY, approvals={"plan": "human"})
    script(box, "T1-1", review=UNSURE)
    plan(box, task("T1"), task("T2"), title="$(touch pwned) `touch pwned`")
    box.harness("run", expect=3)
    box.person("approve")
    box.harness("run", expect=3)
    box.harness("run", expect=3)
    box.person(*notices(box)[-1]["command"].split()[1:])
    box.harness("run")
    box.harness("step")
    assert [(each["event"], each["task"], each["state"]) for each in notices(box)] == [
        ("waiting", "", "awaiting_approval"),
        ("waiting", "T1", "running"),
        ("ended", "", "complete"),
    ]
    last = (box.folder / "messages").read_text().splitlines()[-1]
    assert last == f"{box.root}|m1 ($(touch pwned) `touch pwned`) ended: complete, 2 of 2 merged."
    assert not box.find("pwned")


def test_a_notify_that_fails_stops_nothing_is_shown_and_is_tried_again(box):
    missions.set_up(box, notify=f'test -f "$OUT/online" || {{ echo no route; exit 6; }}; {NOTIFY}')
    nights.play(box)
    assert "The notify command failed. It exited 6. no route" in box.harness("status").out
    (box.folder / "online").touch()
    box.harness("step")
    assert [each["event"] for each in notices(box)] == ["ended"]
    assert "notify" not in box.harness("status").out


def test_one_notice_that_fails_does_not_silence_the_rest_of_the_run(box):
    fails_once = f'test -f "$OUT/tried" || {{ touch "$OUT/tried"; exit 6; }}; {NOTIFY}'
    worker = f'[ $HARNESS_TASK = T2 ] && until test -f "$OUT/tried"; do sleep 0.1; done && {missions.WORKER}'
    missions.set_up(box, worker, notify=fails_once, budgets={"repairs": 0})
    plan(box, task("T1"), task("T2"))
    box.harness("run", expect=1)
    assert sorted(each["event"] for each in notices(box)) == ["ended", "waiting"]
