"""A loop's outside actions: after its work has merged, and with one approval of what code showed."""

import json

from support import missions
from workflows.loops import audit

ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}
TAG = {
    "outside_actions": [{"key": "tag", "run": "git tag v1 && false", "lookup": "git rev-parse v1 && echo yes"}],
    "human_gates": [{"before": "tag", "ask": "Tag it?"}],
}
ACT = "harness act tag --lookup 'git rev-parse v1 && echo yes' -- sh -c 'git tag v1 && false'"


def approve(box):
    typed = {"command_name": "harness:approve", "command_args": "tag"}
    return box.hook("UserPromptExpansion", env=ATTENDED, **typed).json


def shown(box, session="s1"):
    return json.loads(box.hook("Stop", session=session, background_tasks=[]).out or "{}").get("systemMessage", "")


def test_an_action_waits_for_the_loops_edits_and_takes_one_approval(box):
    missions.set_up(box, files={"src/state": "open\n"})
    missions.plan(box)
    box.harness("run")
    audit.freeze(box, shape="turn", budgets={"rounds": 1}, **TAG)
    assert "m2 is not complete" in missions.call(box, ACT, expect=1).err
    box.write({"src/state": "done\n"})
    said = box.harness("loop", "--check").out
    assert "/harness:ship" in said and "Still to do after that" in said and "harness act" not in said
    assert "uncommitted" in missions.call(box, ACT, expect=1).err
    box.git("switch", "-qc", "aside")
    box.commit({"src/state": "done, and mended in review\n"})
    box.git("prune")
    assert "have not merged into main" in missions.call(box, ACT, expect=1).err
    assert f"Next: {ACT}" in box.harness("merge").out
    box.git("switch", "-q", "--detach", "main~")
    assert "This checkout lacks" in missions.call(box, ACT, expect=1).err
    box.git("switch", "-q", "main")
    assert f"Next: {ACT}" in box.harness("status").out

    missions.call(box, ACT, expect=3)
    receipt = box.harness("receipt").out
    assert "tag: requested" in receipt and "action: key tag" in receipt and audit.stages(box)["complete"] == "waiting"
    assert not shown(box, "s2") and "git tag v1" in shown(box) and not shown(box)
    box.write({"README.md": "edited since\n"})
    missions.call(box, ACT, expect=3)
    assert "you have not seen" in approve(box)["reason"]
    assert "harness act" not in box.harness("merge", "-m", "Edit").out
    missions.call(box, ACT, expect=3)
    assert "/harness:approve tag" in shown(box)
    assert f"Go on with: {ACT}\n" in approve(box)["systemMessage"] + "\n"
    assert "A lookup found that it happened" in missions.call(box, ACT).err
    assert "done" in box.git("show", "v1:src/state") and "Next" not in box.harness("loop", "--show").out
    assert {audit.stages(box)[name] for name in ("human gate", "complete")} == {"done"}


def test_a_plan_names_its_action_at_the_end_and_a_used_key_is_not_taken_for_its_own(box):
    missions.set_up(box)
    audit.freeze(box, shape="verifier", acceptance=["It is built"], limits={"write": ["**"]}, **TAG)
    missions.plan(box, loop="tidy")
    assert f"Next: {ACT}" in box.harness("run").out
    box.git("switch", "-q", "--detach", "main~")
    assert "This checkout lacks" in missions.call(box, ACT, expect=1).err
    box.git("switch", "-q", "main")
    box.person("act", "tag", "--", "true")
    missions.plan(box, missions.task("T2"), loop="tidy")
    said = box.harness("run").out
    assert "tag was done before m2 began" in said and "Next" not in said
    receipt = box.harness("receipt", "--json").json
    assert receipt["outside_actions"][-1]["state"] == "done" and "done before m2" in str(receipt["stages"])


def test_an_approval_says_where_to_run_it_and_offers_no_command_with_a_masked_secret(box):
    box.opt_in({".gitignore": ".env\n", "sub/file": ""}, copy=[".env"])
    box.write({".env": "API_TOKEN=kq83hd72hs91kd03\n"})
    box.harness("act", "a", "--timeout", "5", "--", "true", cwd=box.root / "sub", expect=3)
    assert f"Go on with: cd {box.root}/sub && harness act a --timeout 5 -- true" in box.person("approve", "a").out
    box.harness("act", "b", "--", "echo", "kq83hd72hs91kd03", expect=3)
    said = box.person("approve", "b").out
    assert "kq83" not in said and "harness act" not in said
