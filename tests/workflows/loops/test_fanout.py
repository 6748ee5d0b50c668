import json
import random
import re
import shlex
import subprocess

import yaml

from harness.workflows.plans import fanout
from support import missions
from workflows.loops import audit

FILES = {"src/a": "util leaks\na wrong\n", "src/b": "./util  leaks\nb races\n", "src/c": "util is slow\n"}


def test_results_are_verified_and_joined_before_synthesis_and_a_person_opens_the_fix(box):
    worker = f'cat > "$OUT/fix.brief"; echo done > src/state && {missions.COMMIT}'
    audit.set_up(box, FILES, worker=worker, reviewer=f'cat > "$OUT/$HARNESS_TASK.review"; {missions.APPROVE}')
    gate = {"before": "fix", "ask": "Fix them?"}
    audit.freeze(box, shape="mission", human_gates=[gate])
    tasks = audit.scan(), audit.reading("summary", "scan"), missions.task("fix", "summary")
    shown = missions.plan(box, *tasks, loop="tidy").out
    assert "(5 tasks" in shown and "for each: 3 items: src/a, src/b, src/c" in shown
    said = box.harness("run", expect=3).text
    assert "Fix them?" in said and "leaks" not in said and not (box.folder / "fix.brief").exists()

    joined = box.harness("results", "scan", "--json").json
    assert [each["result"]["file"] for each in joined["found"]] == ["util", "b"]
    assert (joined["submitted"], joined["refuted"], joined["duplicates"]) == (5, 1, 2)
    assert len(joined["found"][0]["from"]) == 3
    assert joined["found"][0]["variants"] == [{"file": "util", "problem": "is slow"}]
    brief = (box.folder / "summary.brief").read_text()
    assert brief.count("leaks") == 1 and "wrong" not in brief and "Not wanted: Renaming files" in brief
    assert "2 given" in box.harness("results").out
    assert "not complete" in box.harness("loop", "--save", expect=1).err

    box.harness("approve", "fix.ask", expect=1)
    box.person("approve", "fix.ask")
    box.harness("run")
    assert "2 given" in (box.folder / "fix.brief").read_text() and "src/state" in missions.on_main(box)
    missions.assert_tidy(box)
    order = ["contract", "pilot", "plan", "fan-out", "verify", "synthesise", "human gate", "apply", "learn", "complete"]
    assert list(audit.stages(box).items()) == [
        (name, {"pilot": "not used", "learn": "not done"}.get(name, "done")) for name in order
    ]
    assert "2 given" in (box.folder / "fix.review").read_text()
    receipt = box.harness("receipt").out
    assert "One command proves it." in receipt and "4 verifier reports, 1 reviewer report" in receipt
    box.harness("report", "--html", box.folder / "page.html")
    for text in (receipt, box.harness("results", "scan").out, (box.folder / "page.html").read_text()):
        assert re.search(r"wrong.*, from scan\.a-\w+\. The verifier: Read\.", text)

    box.harness("loop", "--save")
    assert "exists already" in box.harness("loop", "--save", expect=1).err
    skill = (box.root / ".claude/skills/tidy/SKILL.md").read_text()
    assert yaml.safe_load(skill.split("---")[1])["disable-model-invocation"] is True
    box.commit({"src/d": "d new\n"})
    _, said, found = (box.harness(*part.split()[1:]).out for part in skill.split("`") if part.startswith("harness "))
    assert "for each: 5 items" in said and "asks you first: Fix them?" in said and found.startswith("0 results")


def test_a_verifier_loop_that_stalls_meets_no_reviewer_and_says_that_nothing_merged(box):
    worker = f"mkdir -p src && date +%N > src/state && {missions.COMMIT}"
    audit.set_up(box, worker=worker, reviewer=f'touch "$OUT/reviewed"; {missions.APPROVE}', budgets={"repairs": 3})
    audit.freeze(box, shape="verifier", budgets={"rounds": 9})
    shown = missions.plan(box, missions.task("fix"), loop="tidy").out
    assert "A task gets 4 rounds" in shown and shown.count("budgets.repairs") == 1
    box.harness("run", expect=1)
    board = box.harness("status").out
    assert "stalled, 0 of 1 merged" in board and "repairs." not in board
    assert "0 of 1 change" in box.harness("receipt").out
    assert missions.attempts(box)["fix"] == 2 and not (box.folder / "reviewed").exists()


def test_a_result_that_was_refuted_before_a_repair_is_kept(box):
    audit.set_up(box, {"src/a": "a leaks\n"})
    first = {"results": [{"file": "a", "problem": "leaks"}, {"file": "a", "problem": "wrong"}]}
    verdicts = [{"result": 1, "holds": True, "evidence": "Read."}, {"result": 2, "holds": False, "evidence": "Not so."}]
    for name, answer in (("researcher", first), ("verifier", {"verdicts": verdicts, "missed": ["Line 2."]})):
        program = box.folder / name
        usual = program.rename(box.folder / f"usual-{name}")
        once = f"[ -e $OUT/{name}.ran ] && exec {usual}; touch $OUT/{name}.ran; echo {shlex.quote(json.dumps(answer))}"
        program.write_text(f"#!/bin/sh\n{once}\n")
        program.chmod(0o755)
    missions.plan(box, audit.scan() | {"unique": ["file", "problem"]})
    box.harness("run")
    receipt = box.harness("receipt").out
    for text in (receipt, box.harness("results").out):
        assert "1 verified result (1 refuted" in text and "The verifier: Not so." in text
    assert "It only read." in receipt and "0 planned" not in receipt


def test_a_large_fan_out_stops_after_its_pilot_and_an_amendment_keeps_what_the_pilot_did(box):
    audit.set_up(box, {f"src/{n}": f"{n} leaks\n{n} wrong\n" for n in range(21)}, approvals={"plan": "human"})
    assert "pilot: 5 of them run first" in missions.plan(box, audit.scan()).out
    box.person("approve")
    box.harness("run", expect=3)
    (ask,) = missions.actions(box)
    assert "passed 5 of 5 (5 at the first attempt), with 5 false alarms in 10 and 0 conflicts" in ask["question"]
    assert "cost unknown. At that rate the other 16 take" in ask["question"]
    assert sum(missions.attempts(box).values()) == 5 and audit.stages(box)["pilot"] == "waiting"
    waiting = next(name for name, state in missions.states(box).items() if state == "waiting")
    box.harness("claim", waiting, expect=1)
    assert "no work to send back" in box.person("approve", "scan.pilot", "--send-back", "no", expect=1).err

    plan = yaml.safe_load(box.harness("plan", "--export", "yaml").out)
    done = [task["title"].split()[-1] for task in missions.status(box)["tasks"] if task["state"] == "merged"]
    other = next(item for item in plan["tasks"][0]["each"]["items"] if item not in done)
    plan["tasks"][0] |= {"description": "Only leaks count.", "each": {"items": [other, *done], "pilot": 5}}
    box.harness("plan", "-", "--amend", "m1", stdin=yaml.safe_dump(plan))
    box.person("approve", "m1")
    box.harness("run", expect=3)
    box.person("approve", "scan.pilot")
    box.harness("run")
    assert sum(missions.attempts(box).values()) == len(box.harness("results", "--json").json["found"]) == 6


def test_a_pilot_with_a_failure_waits_even_where_plans_need_no_approval_and_a_dropped_item_is_a_gap(box):
    first, second = sorted(["src/a", "src/b"], key=fanout.digest)
    audit.set_up(box, {first: "crash", second: "b races\n"}, budgets={"repairs": 0})
    missions.plan(box, audit.scan(pilot=1))
    assert "passed 0 of 1" in box.harness("run", expect=3).text
    box.person("approve", next(name for name, state in missions.states(box).items() if state == "failed"), "--drop")
    box.person("approve", "scan.pilot")
    box.harness("run")
    said = box.harness("results").out
    assert f"Gap: {first} has no verified results" in said and "races" in said


def test_writers_fan_out_with_each_item_as_text_and_a_good_pilot_goes_on_where_plans_need_no_approval(box):
    items = ["[id].txt", "it's $(touch pwned).txt"]
    audit.set_up(box, worker=f'echo ok > "$(sed -n "s/^- Item: //p")" && {missions.COMMIT}')
    task = missions.task("add", each={"items": items, "pilot": 1}, paths=["{item}"], verify='test -f "./{item}"')
    missions.plan(box, task)
    assert "passed 1 of 1" in box.harness("run").text
    assert missions.on_main(box) >= set(items) and not box.find("pwned")


def test_any_item_reaches_a_verify_command_unchanged():
    rng = random.Random(8)
    items = ["".join(rng.choices("a '\"$`\\;*{}()#\n", k=6)) for _ in range(25)]
    line = """printf '%s\\0' {item} "x {item}" 'y {item}'"""
    plan = fanout.spread({"tasks": [{"id": "T", "title": "T", "each": {"items": items}, "verify": line}]})
    copies = [task for task in plan["tasks"] if "item" in task]
    assert sorted(task["item"] for task in copies) == sorted(items)
    for task in copies:
        printed = subprocess.run(["sh", "-c", task["verify"]], capture_output=True, text=True, check=True).stdout
        assert printed.split("\0")[:3] == [task["item"], f"x {task['item']}", f"y {task['item']}"]


def test_an_agent_reads_a_long_file_in_pages_and_a_person_gets_it_whole(box):
    missions.set_up(box, files={"src/a b": "".join(f"line {n} of a long file\n" for n in range(2000))})
    missions.plan(box, audit.reading("look"))
    box.harness("claim", "look")
    pages, again = [], "harness show look 'src/a b'"
    while again:
        done = box.harness(*shlex.split(again)[1:], env={"CLAUDECODE": "1"})
        pages.append(done.out)
        again = done.err.partition("read on with: ")[2].removesuffix("]\n")
    assert len(pages) == 3 and max(map(len, pages)) < 30000
    assert "".join(pages) == box.person("show", "look", "src/a b").out


def test_results_meet_their_schema_and_only_another_caller_verifies_them(box):
    missions.set_up(box, files={"src/a": "committed\n"})
    missions.plan(box, audit.reading("look"))
    box.write({"src/a": "edited\n"})

    def submit(results, expect=0):
        return box.harness("submit", "look", stdin=json.dumps({"results": results}), expect=expect)

    def verify(count, expect=0, **rest):
        verdicts = [{"result": n + 1, "holds": True, "evidence": "Read."} for n in range(count)]
        (box.folder / "report").write_text(json.dumps({"verdicts": verdicts, **rest}))
        return box.person("review", "look", box.folder / "report", expect=expect)

    assert "harness submit m1/look" in box.harness("claim", "look").out
    assert "committed" in box.harness("show", "look", "src/a").out
    assert "results[0].line" in submit([{"file": "a", "problem": "p", "line": "ten"}], expect=2).err
    many = [{"file": f"f{n}", "problem": "p" * 3000} for n in range(5)]
    submit(many)
    assert [action["agent"] for action in missions.actions(box)] == ["harness:verifier"]
    assert box.harness("results", "--json").json["found"] == []
    box.harness("review", "look", stdin="verdicts: []", expect=1)
    assert "no verdict: 5" in verify(4, expect=2).err
    assert "5 of 5 results hold, 1 missed" in verify(5, missed=["src/a line 1"]).out
    box.harness("step")
    assert "It missed: src/a line 1" in box.harness("claim", "look").out
    submit(many)
    verify(5, missed=["something new"], confidence="low")
    box.harness("step")
    assert missions.states(box) == {"look": "held"}
    box.person("approve", "look")
    box.harness("step")
    first = box.harness("results").out
    assert "missed: something new" in first and "f4" not in first and "--page 2" in first
    assert "f4" in box.harness("results", "--page", "2").out


def test_a_person_who_approves_hears_of_the_human_gates_ahead(box):
    missions.set_up(box, approvals={"plan": "human"})
    missions.plan(box, missions.task("T1"), missions.task("fix", "T1", ask="Go on?"))
    for _ in ("to see it", "to approve it"):
        typed = {"command_name": "harness:approve", "command_args": "m1"}
        said = box.hook("UserPromptExpansion", env={"CLAUDE_CODE_SESSION_ATTENDED": "1"}, **typed).out
        if "stop to ask" in said:
            break
    assert "It may stop to ask you at: fix.ask" in said


def test_a_long_list_is_cut_short_at_a_human_gate_and_for_a_reviewer(box):
    found = "".join(f"file{n} {'leaks ' * 40}\n" for n in range(60))
    audit.set_up(box, {"src/a": found}, reviewer=missions.APPROVE)
    missions.plan(box, audit.scan(), missions.task("fix", "scan", ask="Fix them?"))
    board = box.harness("run", expect=3).out
    told = missions.call(box, "harness next --json")
    (ask,) = told.json["actions"]
    assert ask["results"][0].startswith("file0, leaks") and ask["results"][-1] == f"and {61 - len(ask['results'])} more"
    assert len(told.out) + 240 < 1024  # `step` has told the lead one line already
    assert all(line in board for line in ask["results"])
    assert "leaks " * 39 in box.harness("status", "fix.ask").out.partition("A person answers")[0]
    box.person("approve", "fix.ask")
    box.harness("step")
    missions.build(box, "fix", {"long.txt": "a line\n" * 9000})
    box.harness("step")
    brief = box.person("brief", "fix", "--gate", "review").out
    assert "file0" in brief and "harness results m1/scan" in brief and len(brief) < 30000  # or Bash cuts it


def test_with_nothing_to_fix_a_no_at_the_gate_ends_the_mission(box):
    audit.set_up(box, {"src/a": "a wrong\n"})
    missions.plan(box, audit.scan(), missions.task("fix", "scan", ask="Fix them?"))
    box.harness("run", expect=3)
    assert "It rests on 0 verified results (1 refuted" in missions.actions(box)[0]["question"]
    box.person("approve", "--drop")
    assert missions.status(box)["mission"]["state"] == "complete" and missions.attempts(box)["fix"] == 0
