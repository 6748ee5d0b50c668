"""`harness receipt` and `harness stats`."""

import re

from harness.system.store import Store
from support import missions, nights
from support.missions import status, task
from support.nights import UNSURE, play, script


def test_the_receipt_holds_the_whole_record(night):
    receipt = night.harness("receipt", "--json").json
    assert receipt["contract"]["hash"] == status(night)["mission"]["hash"]
    assert [each["id"] for each in receipt["contract"]["plan"]["tasks"]] == [f"T{n}" for n in range(1, 7)]
    assert {role["role"]: (role["planned"], role["started"]) for role in receipt["roles"]} == {
        "worker": (6, 8),
        "critic": (6, 5),
    }
    assert receipt["totals"]["rounds"] == 8 and receipt["totals"]["dollars"] is receipt["totals"]["tokens"] is None
    moves = len(missions.events(night, "transition")) + len(missions.events(night, "mission"))
    assert len(receipt["transitions"]) == moves
    fates = {(each["task"], each["severity"], each["fate"]) for each in receipt["findings"]}
    assert {("T2", "P1", "repaired"), ("T4", "P0", "open"), ("T6", "P0", "repaired"), ("T6", "P2", "noted")} <= fates
    assert set(receipt["totals"]["caps"]) == {"dollars", "tokens", "hours", "agents"}
    text = night.harness("receipt").out
    assert "It has not ended." in text and "tokens unknown, cost unknown" in text and "approvals.plan: auto" in text
    assert "\x1b" not in text and not re.search("swordfish|ghp_a1", text + str(receipt))


def test_the_receipt_gives_each_role_its_model_effort_and_tools(box):
    box.opt_in(
        gates={"security": {"agent": "reviewer-security"}}, roles={"worker": {"model": "haiku"}}, allow=["make *"]
    )
    missions.plan(box)
    worker, reviewer = box.harness("receipt").out.partition("\nAgents\n")[2].split("reviewer-security")
    assert "asked for: haiku; effort: default" in worker and "Bash(make *)" in worker
    assert "asked for: opus" in reviewer and "tools: Bash\n" in reviewer and "make" not in reviewer


def test_stats_compare_missions_and_leave_unknown_cost_out(box):
    nights.set_up(box)
    assert "No mission has run" in box.harness("stats").out
    script(box, "T2-1", {"T2.txt": "BAD\n"})
    play(box, task("T1"), task("T2"))
    play(box, task("T3"))
    usage = {"total_cost_usd": 3.0, "modelUsage": {"some-model": {"inputTokens": 900, "outputTokens": 100}}}
    store = Store(box.root / ".git/harness")
    for event in store.events("m1", kind="agent_started"):
        own = usage if event.data["agent"] == "a2" else {"total_cost_usd": 0}
        store.log("usage", "m1", event.task, agent=event.data["agent"], **own)
    first, second = (stats := box.harness("stats", "--json").json)["missions"]
    assert (first["first_pass"], first["judged"], first["repairs"], first["dollars_per_merge"]) == (1, 2, 1, 1.5)
    assert second["dollars"] is None and stats["total"]["dollars_per_merge"] == 1.5 and first["gate_seconds"] > 0
    assert re.search(r"m2 +1/1 +1/1 \(100%\) +0 .* unknown +unknown", box.harness("stats").out)
    assert re.search(r"T2 .*2 attempts +\$3.00", box.harness("status", "m1").out)
    assert "models that answered: some-model" in box.harness("receipt", "m1").out


def test_stats_suggest_relaxing_only_where_people_always_said_yes(box):
    nights.set_up(box)
    folders = {f"T{number}": "docs" for number in range(5)} | {"T5": "src"}
    for name, folder in folders.items():
        script(box, f"{name}-1", {f"{folder}/{name}.md": "text"}, UNSURE)
    play(box, *map(task, folders), expect=3)
    for name in folders:
        box.person("approve", name, *["--drop"] * (name == "T5"))
    box.harness("run")
    shown = box.harness("stats").out
    assert re.findall(r"- \{.*", shown) == ['- {paths: ["docs/**"], severity: P2}'] and re.search(
        r"src/\*\* +P2 +0 +1", shown
    )
    box.person("audit", "T0", "--faulty", "It is wrong")
    assert "approvals.relax" not in box.harness("stats").out
