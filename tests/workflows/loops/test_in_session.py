"""Loops that the session works on itself."""

import json

import yaml

from support import missions
from workflows.loops import audit


def as_session(box, command, stdin=""):
    rewritten = box.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}).json
    line = rewritten["hookSpecificOutput"]["updatedInput"]["command"]
    return box.run(["sh", "-c", line], env={"CLAUDECODE": "1"}, stdin=stdin)


def stop(box):
    return json.loads(box.hook("Stop", background_tasks=[]).out or "{}")


def test_a_goal_is_approved_kept_going_and_ended_by_its_commands(box):
    missions.set_up(box, files={"src/state": "open\n"}, approvals={"plan": "human"})
    ship = {"outside_actions": [{"key": "ship", "run": "make ship"}], "human_gates": [{"before": "ship", "ask": "Go?"}]}
    assert as_session(box, "harness loop -", yaml.safe_dump(audit.contract(**ship))).status == 0
    shown = stop(box)
    assert "grep -q done" in shown["systemMessage"] and "decision" not in shown
    assert shown["systemMessage"].count("agents") == 0
    assert "no round of m1 is open" in as_session(box, "harness loop --check").err
    assert "harness loop --show m1" in box.person("approve").out
    assert "harness loop --show m1" in stop(box)["reason"]
    assert "decision" not in stop(box)

    def write(name):
        return box.hook("PreToolUse", tool_name="Write", tool_input={"file_path": str(box.root / name), "content": ""})

    assert write("src/new").status == 0 and "not README.md" in write("README.md").err
    assert "also writes in this checkout" in audit.freeze(box, name="second", expect=1).err
    failed = as_session(box, "harness loop --check")
    assert failed.status == 1 and "1 round left" in failed.out and "/harness:stop m1" in failed.out
    assert stop(box)["decision"] == "block"
    box.write({"src/state": "done\n", "README.md": "changed by a script\n"})
    assert "does not allow it: README.md" in box.harness("loop", "--check", expect=3).out
    box.person("approve", "work")
    said, board = box.harness("loop", "--check").out, box.harness("status").out
    assert "merged" not in board
    assert all("2 files are uncommitted. To merge them, type: /harness:ship" in text for text in (said, board))
    box.commit()
    assert "uncommitted" not in box.harness("status").out
    assert "Next: harness act ship -- make ship" in box.harness("loop", "--show").out
    assert "decision" not in stop(box) and write("README.md").status == 0
    assert (audit.stages(box)["complete"], audit.stages(box)["human gate"]) == ("waiting", "waiting")


def test_a_goal_stops_after_two_rounds_with_no_progress_and_its_receipt_counts_them(box):
    missions.set_up(box, files={"src/state": "a\nb\nc\n"})
    audit.freeze(box, budgets={"rounds": 9}, acceptance=[{"text": "No warning", "run": "! grep . src/state"}])
    assert "8 rounds left" in box.harness("loop", "--check", expect=1).out
    box.write({"src/state": "a\n"})
    assert "7 rounds left" in box.harness("loop", "--check", expect=1).out
    box.write({"src/other": "an edit that does not help\n"})
    assert "m1 is stalled" in box.harness("loop", "--check", expect=1).out
    assert "undone none of its edits.\nRollback: Revert it." in box.harness("status").out
    assert "mission running -> stalled" in box.harness("receipt").out
    totals = box.harness("receipt", "--json").json["totals"]
    assert totals["rounds"] == 3 and totals["seconds"] > totals["gate_seconds"] > 0
    box.person("approve", "m1/work", "--repairs", "1")
    box.write({"src/state": ""})
    assert "m1 is complete" in box.harness("loop", "--check").out
    assert "merged" not in box.harness("receipt").out and audit.stages(box)["apply"] == "waiting"
    box.commit()
    assert audit.stages(box)["apply"] == "done"


def test_an_approved_loop_meets_no_dialog_for_what_its_contract_names(box):
    missions.set_up(box, files={"src/state": "open\n"}, approvals={"plan": "human"})
    contract = audit.contract(acceptance=[{"text": "No warning", "run": ".venv/bin/ruff check --select C4 src"}])
    as_session(box, "harness loop -", yaml.safe_dump(contract))

    def allowed(tool, mode="default", **given):
        asked = {"tool_name": tool, "tool_input": given, "permission_mode": mode, "permission_suggestions": []}
        return '"allow"' in box.hook("PermissionRequest", **asked).out

    fix, state = ".venv/bin/ruff check --select C4 --fix src && git diff", str(box.root / "src/state")
    assert not allowed("Bash", command=fix) and not allowed("Edit", file_path=state)
    stop(box)
    box.person("approve")
    assert allowed("Bash", command=fix) and allowed("Edit", file_path=state)
    assert not allowed("Bash", command="make deploy") and not allowed("Edit", "plan", file_path=state)
    assert not allowed("Write", file_path=str(box.root / "README.md"))


def test_a_turn_has_one_round_and_keeps_the_files_as_they_were(box):
    missions.set_up(box)
    box.write({"src/state": "uncommitted\n"})
    audit.freeze(box, shape="turn", budgets={"rounds": 1}, non_goals=None)
    box.write({"src/state": "spoilt\n"})
    said = box.harness("loop", "--check", expect=1).out
    assert "budget exhausted" in said and "Rollback: Revert it." in said
    assert "/harness:approve m1/work --repairs 1" in as_session(box, "harness loop --show").out
    assert box.git("show", f"{said.split()[-1]}:src/state") == "uncommitted"
    assert "no round" in box.harness("loop", "--check", expect=1).err
    box.harness("report", "--html", box.folder / "page.html")


def test_a_command_that_cannot_start_spends_no_round_and_is_not_tried_for_ever(box):
    missions.set_up(box)
    audit.freeze(box, shape="turn", budgets={"rounds": 1}, acceptance=[{"text": "It passes", "run": "src/check"}])
    assert "no round was spent" in box.harness("loop", "--check", expect=2).out
    box.write({"src/check": "not executable\n"})
    assert "1 round left" in box.harness("loop", "--check", expect=2).out
    assert "harness approve m1/work" in box.harness("loop", "--check", expect=3).out
    box.person("approve", "work")
    box.write({"src/check": "#!/bin/sh\n"})
    assert "m1 is complete" in box.harness("loop", "--check").out


def test_a_contract_that_is_frozen_again_after_the_edits_still_has_them_to_merge(box):
    missions.set_up(box)
    box.write({"src/state": "done\n", "notes": "the person's own\n"})
    audit.freeze(box)
    assert "edits to 1 file are uncommitted" in box.harness("loop", "--check").out


def test_a_recurring_loop_waits_for_its_tick_and_ends_after_its_rounds(box):
    missions.set_up(box, files={"src/state": "done\n"})
    audit.freeze(box, shape="recurring", every="30m")
    assert "/loop 30m" in box.harness("loop", "--check").out
    assert missions.actions(box) == [{"do": "wait"}]
    assert "Cancel its schedule" in box.harness("loop", "--check").out
    assert missions.status(box)["mission"]["state"] == "complete"


def test_a_goal_that_is_out_of_time_ends_with_its_round(box):
    missions.set_up(box)
    audit.freeze(box, budgets={"rounds": 9, "hours": 0.0000001})
    assert "No time is left after 1 round" in box.harness("loop", "--check", expect=1).out
