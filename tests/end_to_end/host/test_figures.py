"""The receipt's figures, against clocks that harness does not read and the requests that the model served."""

import re
import time

import pytest

from support import actors, missions
from support.missions import task
from support.model import bash

TOKENS, DOLLARS = 1100, 0.003  # of one answer of the scripted sonnet
SLEEP = 2


def worker(opening):
    name, _, _, _ = yield from actors.claim(opening)
    yield from actors.ok(bash("touch made && git add made && git commit -m Make && harness check"))
    yield from actors.ok(bash(f"harness submit {name}"))


def test_time_and_cost_agree_with_what_really_happened(box, host, set_up):
    """Two gates run side by side in the worker's check, and are cached after that. A third runs at the door."""
    log = box.root / ".git/harness/ran"
    timed = {"run": f"test ! -e made || (s=$(date +%s.%N); sleep {SLEEP}; echo $s $(date +%s.%N) >>{log})"}
    gates = {
        "one": timed,
        "two": {"run": f"{timed['run']}; true"},
        "late": {"run": f"{timed['run']}; :", "only": "door"},
    }
    set_up(reviewers=["security"], gates=gates, roles={"reviewer-security": {"model": "sonnet"}})
    before = time.time()
    missions.plan(box, task("T1"))
    planned = time.time()
    working = []

    def timed_worker(opening):
        working.append(time.time())
        yield from worker(opening)

    with host.model(actors.cast(None, timed_worker)) as model:
        box.harness("run")
    after = time.time()
    totals = box.harness("receipt", "--json").json["totals"]

    assert totals["tokens"] == TOKENS * len(model.requests)
    assert totals["dollars"] == pytest.approx(DOLLARS * len(model.requests))
    shown = re.findall(r"USD budget: \$[\d.]+/\$([\d.]+)", str(model.requests))
    assert max(map(float, shown)) == 30, "no agent is told of more than the cap"
    runs = sorted(tuple(map(float, line.split())) for line in log.read_text().splitlines())
    assert len(runs) == 3
    assert before <= totals["began"] <= planned and runs[-1][1] <= totals["began"] + totals["seconds"] <= after
    ticks = {tick for start, end in runs for tick in range(round(start * 100), round(end * 100))}
    assert len(ticks) / 100 <= totals["gate_seconds"] < after - working[0]
    # The same figures, however much later they are read.
    assert box.harness("receipt", "--json").json["totals"] == totals
