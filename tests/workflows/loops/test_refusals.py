import pytest

from harness.engine.building import api_failures
from harness.system.documents.parsing import Document, schema
from harness.system.errors import BadInput
from harness.workflows.plans import outside
from support import missions
from support.missions import task
from workflows.loops import audit

PLANS = {
    "This fan-out is unbounded": [task("T", each={"glob": "*.md"})],
    "There are 3 items": [task("T", each={"items": ["a", "b", "c"], "max": 2})],
    "matches no file": [task("T", each={"glob": "*.c", "max": 2})],
    "each.pilot": [task("T", each={"items": list(map(str, range(30))), "pilot": 30})],
    "may write to staging at once": [task("A", shares="staging"), task("B", shares="staging")],
    "no workspace isolates that": [task("T", each={"items": ["a", "b"]}, shares="staging")],
    "`npm publish` is an outside action": [task("T", verify="npm test && npm publish")],
    "The output has no field 'path'": [audit.reading("T", unique=["path"])],
    "uses the id 'T.ask'": [task("T", ask="Go?"), task("T.ask")],
}
CONTRACTS = {
    "Add the missing keys 'inferred', 'unknown'": {"facts": {"confirmed": []}},
    "Add the missing key 'rounds'": {"budgets": {"hours": 1}},
    "budgets.rounds: Write a whole number": {"budgets": {"rounds": "unlimited"}},
    "has no human gate": {"outside_actions": [{"key": "ship", "run": "make deploy"}]},
    "`git push` is an outside action": {
        "outside_actions": [{"key": "ship", "run": "make deploy", "lookup": "git push && echo yes"}],
        "human_gates": [{"before": "ship", "ask": "Go?"}],
    },
    "no independent verifier": {"acceptance": ["It looks right"]},
    "counts this for agents": {"budgets": {"rounds": 1, "agents": 5}},
    "cannot be given this limit": {"limits": {"write": [], "network": []}},
    "inside the repository": {"limits": {"write": ["../other/**"]}},
}


def test_plans_and_contracts_that_cannot_be_left_alone_are_refused_with_the_place(box):
    missions.set_up(box)
    for message, tasks in PLANS.items():
        said = missions.plan(box, *tasks, expect=2).err
        assert message in said and "plan.yaml:" in said
    assert "budgets.repairs" in missions.plan(box, budgets={"repairs": "forever"}, expect=2).err
    assert "only Claude Code can be held" in missions.plan(box, limits={"network": []}, expect=2).err
    for message, fields in CONTRACTS.items():
        assert message in audit.freeze(box, expect=2, **fields).err
    assert "No contract of this name" in missions.plan(box, loop="tidy", expect=2).err
    assert missions.status(box)["mission"] is None
    missions.plan(box, task("A", shares="db", lock="db"), task("B", shares="db", lock="db"))


def test_work_needs_a_gate_or_a_verify_command(box):
    missions.set_up(box, gates={})
    assert "T2 has no independent verifier" in missions.plan(box, task("T1", verify="true"), task("T2"), expect=2).err
    missions.plan(box, task("T1", verify="true"), audit.reading("T2"))


def test_a_plan_is_held_to_the_contract_that_it_froze_with(box):
    tries = "T11) echo x > other;; T12) git rm -q other; echo no > src/state;; *) echo done > src/state;;"
    worker = f"mkdir -p src; case $HARNESS_TASK$HARNESS_ATTEMPT in {tries} esac; {missions.COMMIT}"
    missions.set_up(box, worker=worker, gates={})
    audit.freeze(box, shape="verifier", budgets={"rounds": 3})
    assert "has at most 1" in missions.plan(box, task("A"), task("B"), loop="tidy", expect=2).err
    assert "The contract sets this" in missions.plan(box, loop="tidy", limits={"write": ["**"]}, expect=2).err
    missions.plan(box, loop="tidy")
    audit.freeze(box, shape="verifier", limits={"write": ["**"]}, acceptance=[{"text": "Any", "run": "true"}])
    said = box.harness("run").text
    assert "outside what the mission may write" in said and "verify T1 failed" in said
    assert "other" not in missions.on_main(box) and box.git("show", "main:src/state") == "done"


@pytest.mark.parametrize(
    ("line", "acts"),
    [
        ("git -C . push origin main", True),
        ("CI=1 npx wrangler deploy", True),
        ("make test; python -m twine upload dist/*", True),
        ("kubectl --context prod apply -f x.yaml", True),
        ("npm publish --dry-run", False),
        ("grep -q 'npm publish' README.md", False),
        ("pytest tests/test_git.py -k push", False),
        ("npm run publish-check", False),
    ],
)
def test_an_outside_action_is_told_from_a_mention_of_one(line, acts):
    if acts:
        with pytest.raises(BadInput, match="outside action"):
            outside.refuse(Document("plan"), (), line)
    else:
        outside.refuse(Document("plan"), (), line)


def test_a_contract_and_a_plan_take_the_same_limits():
    assert schema("loop")["properties"]["limits"]["properties"] == schema("plan")["properties"]["limits"]["properties"]


def test_only_limits_that_no_hook_holds_start_processes_and_the_plan_says_so(box):
    missions.set_up(box, worker=None, files={"src/a": "", "src/bytes.go": "", "src/c": ""})
    assert "claude -p" not in missions.plan(box, audit.reading("look"), limits={"write": []}).out
    assert missions.call(box, "harness next m1 --json").json["actions"][0]["agent"] == "harness:researcher"
    box.harness("stop")
    shown = missions.plan(box, audit.scan(), limits={"write": [], "tools": ["Bash"]}).out
    assert "its researchers, verifiers as separate `claude -p` processes" in shown
    assert missions.call(box, "harness next m2 --json").json["actions"] == [{"do": "step"}]

    box.env["HARNESS_CLAUDE"] = "false"
    board = box.harness("run", "m2", expect=3).out
    (ask,) = missions.actions(box, "m2")
    assert ask["question"].startswith("3 tasks are held") and ask["command"] == "harness resume m2"
    assert len({line.index(" held  ") for line in board.splitlines() if line.startswith("  scan.")}) == 1
    assert box.harness("results", "m2").out.count("Held: m2/scan.") == 3


def test_a_claude_that_is_not_signed_in_is_not_tried_again():
    assert api_failures.of_api_error("Not logged in. Please run /login")[0] == "account"


def test_a_sandboxed_session_is_told_where_agents_with_limits_can_start(box):
    missions.set_up(box, worker=None)
    box.env |= {"SANDBOX_RUNTIME": "1", "HARNESS_CLAUDE": "true"}
    assert "Drive it in a terminal" in missions.plan(box, limits={"write": ["src/**"]}).out
    assert "cannot start inside this session's sandbox" in box.harness("run", expect=3).text
    assert missions.attempts(box) == {"T1": 0}
    shown = missions.plan(box, missions.task("T2"), limits={"write": ["**"]}).out
    assert "claude -p" not in shown and "Drive it in a terminal" not in shown
    assert missions.call(box, "harness next m2 --json").json["actions"][0]["agent"] == "harness:worker"
