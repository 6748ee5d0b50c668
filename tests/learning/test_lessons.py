"""From a finding to a solution file, through the door, and into the next brief."""

import re

import frontmatter
import pytest
import yaml

from harness.learning.patches import _inserted
from support import missions, nights
from support.missions import on_main, task
from support.nights import brief, finding, play, script
from support.repos import write_tree

FILES = {"src/api/users.py": "def users(): ...\n", "web/app.js": "start();\n"}
ADVICE = "Fetch rows with `owned_by(user)`, never with `db.all()`."
UNSCOPED = "The export reads every row without the owner check."


def unscoped(box, name, summary=UNSCOPED, *more):
    file = f"src/api/{name}.py"
    script(box, f"{name}-1", {file: "rows = db.all()\n"}, [finding("P1", summary, file, 1), *more])
    script(box, f"{name}-2", {file: "rows = owned_by(user)\n"})
    return task(name, paths=["src/api/**"])


def draft(box, *mission):
    file = re.search(r"docs/solutions/\S+", box.harness("learn", *mission).out)[0]
    return file, frontmatter.load(box.root / file)


def finish(box, file, post, **changes):
    """What the skill's model does."""
    post.content = "## What happened\nThe worker did not know the convention."
    for failure in post["failures"]:
        failure["cause"] = failure["cause"] or "missing_context_or_tool"
    for lesson in post["lessons"]:
        lesson |= {
            "text": lesson["text"] or (ADVICE if lesson.get("severity") == "P1" else "Use short names."),
            **changes,
        }
    box.write({file: frontmatter.dumps(post) + "\n"})


def land(box, *args):
    before = box.git("rev-parse", "main")
    command = re.search(r"Approve: +harness (.*)", box.harness("apply", *args, expect=3).out)[1].split()
    box.harness(*command, expect=1)
    assert box.git("rev-parse", "main") == before
    box.person(*command)
    box.harness("run", command[1].partition("/")[0])


def test_a_p1_becomes_a_solution_then_a_gated_entry_and_reaches_only_the_briefs_for_its_path(box):
    nights.set_up(box, files=FILES)
    script(box, "T2-1", review=[finding("P0", "It crashes on start.", "T2.txt", 1)])
    at_length = UNSCOPED + " Each caller is exposed." * 20
    play(box, unscoped(box, "T1", at_length, finding("P2", "The name rows is vague.", "src/api/T1.py", 1)), task("T2"))
    file, post = draft(box)
    assert box.git("status", "--porcelain", "-uall") == f"?? {file}"
    crash, entry, rule = post["lessons"]
    assert crash["severity"] == "P0" and crash["target"].startswith(".harness/kb/")
    post["lessons"].remove(crash)
    assert (entry["severity"], entry["paths"], rule["severity"]) == ("P1", ["src/api/**"], "P2")
    assert entry["target"].startswith(".harness/kb/") and rule["target"] == ".harness/rules/worker.md"
    assert [failure["id"] for failure in post["failures"]] == ["T1-1", "T2-1"]
    assert f"{file}:" in box.harness("apply", file, expect=2).err
    finish(box, file, post)
    assert "harness apply docs/solutions/" in box.harness("learn", "--check").out
    assert f"{entry['id']}: proposed" in box.harness("receipt", "m1").out

    assert "harness learn m1" in box.harness("status", "m1").out
    land(box, file)
    assert "harness learn" not in box.harness("status", "m1").out
    assert at_length in " ".join(box.git("log", "--format=%b", "main").split())
    assert "Findings: 0 P0, 0 P1" in box.harness("status", "m2/change").out, "the rules were approved"
    assert {file, entry["target"], rule["target"]} <= on_main(box)
    assert "lint" in box.harness("status", "m2/change").out
    missions.assert_tidy(box)
    box.harness("validate")
    box.harness("apply", file, expect=1)

    play(box, task("T3", paths=["src/api/**"]), task("T4", paths=["web/**"]))
    assert ADVICE in brief(box, "T3-1") and ADVICE not in brief(box, "T4-1")
    assert "Use short names." in brief(box, "T4-1")
    assert f"{entry['id']}: landed as" in box.harness("receipt", "m1").out


def test_a_finding_that_recurs_is_counted_and_a_gate_takes_its_lessons_place(box):
    nights.set_up(box, files=FILES, merge="squash")
    play(box, unscoped(box, "T1"))
    file, post = draft(box)
    finish(box, file, post)
    land(box, file)
    (first,) = post["lessons"]
    assert f"{first['id']}: recurred in 0 of 0 tasks" in box.harness("stats").out

    again, other = (
        unscoped(box, "T2", "Every row is read, with no owner check."),
        unscoped(box, "T3", "It lacks a test."),
    )
    play(box, again, other, task("T4"))
    shown = box.harness("stats").out
    assert f"{first['id']}: recurred in 1 of 2 tasks" in shown and "harness learn m3" in shown
    file, post = draft(box)
    assert [lesson.get("repeats") for lesson in post["lessons"]] == [first["id"], None]
    post["lessons"][1]["skip"] = "It happened once."
    for pattern, refusal in (("rows =", "would fail on today's code"), ("db.every", "would not have caught")):
        finish(box, file, post, check={"forbid": pattern})
        assert refusal in box.harness("apply", file, expect=1).err
    finish(box, file, post, check={"forbid": r"db\.all\("})
    land(box, file)
    assert first["target"] not in on_main(box) and "has replaced it" in box.harness("stats").out

    script(box, "T5-1", {"src/api/T5.py": "rows = db.all()\n"})
    script(box, "T5-2", {"src/api/T5.py": "rows = []\n"})
    play(box, task("T5"))
    assert "src/api/T5.py:1:rows = db.all()" in brief(box, "T5-2") and ADVICE in brief(box, "T5-2")


def test_a_solution_has_to_match_the_record_and_can_patch_only_its_kind_of_target(box):
    entry = "---\r\npaths: [web/**]\r\n---\r\nUse modules.\r\n"
    nights.set_up(box, files=FILES | {".harness/kb/web.md": entry})
    missions.plan(box, unscoped(box, "T1"))
    box.harness("learn", "m1", expect=1)
    box.harness("run")
    file, _ = draft(box)
    original = (box.root / file).read_text()
    faults = {
        "lists no failure": {"failures": ["T9-1"]},
        "The record says P1": {"severity": "P2", "target": ".harness/rules/worker.md"},
        "has no finding": {"findings": ["F000000"]},
        "under .harness/kb/": {"target": ".harness/kb/../../src/api/users.md"},
        "matches no file": {"paths": ["nowhere/**"]},
        "is for web/**": {"target": ".harness/kb/web.md"},
        "holds a secret": {"text": f"Use ghp_{'a1B2' * 9}"},
    }
    for message, changes in faults.items():
        finish(box, file, frontmatter.loads(original), **changes)
        done = box.harness("apply", file, expect=None)
        assert done.status in (1, 2) and message in done.err and "ghp_a1" not in done.text
    for key, message in (("lessons", "No lesson accounts for"), ("failures", "T1-1 is missing")):
        post = frontmatter.loads(original)
        post[key] = []
        finish(box, file, post)
        assert message in box.harness("learn", "--check", expect=2).err
    assert box.git("branch", "--format=%(refname:short)") == "main"

    # As Windows saves it.
    finish(box, file, frontmatter.loads(original), target=".harness/kb/web.md", paths=["web/**"])
    box.write({file: b"\xef\xbb\xbf" + (box.root / file).read_bytes().replace(b"\n", b"\r\n")})
    land(box, file)
    assert (box.root / ".harness/kb/web.md").read_bytes() == f"{entry}\r\n- {ADVICE}\r\n".encode()


def test_a_stall_teaches_and_a_lesson_for_fewer_files_than_its_entry_gets_its_own(box):
    worker = f"date +%N > other && echo BAD > a.txt && {missions.COMMIT}"
    missions.set_up(box, worker=worker, files=FILES | {".harness/kb/all.md": "---\npaths: ['**']\n---\nBe brief.\n"})
    missions.plan(box, task("T1"))
    box.harness("run", expect=1)
    file, post = draft(box)
    (lesson,) = post["lessons"]
    assert lesson["failures"] == ["T1-2"] and "in the same way" in lesson["found"]
    finish(box, file, post, text=ADVICE, target=".harness/kb/all.md", paths=["src/api/**"])
    land(box, file)
    assert ADVICE in box.harness("guidance", "worker", "src/api/users.py").out
    assert ADVICE not in box.harness("guidance", "worker", "web/app.js").out
    assert f"{lesson['id']}: landed as" in box.harness("receipt", "m1").out


def test_an_iterate_run_teaches_too_and_its_lesson_can_be_a_guard_rule(box):
    relaxed = dict.fromkeys(("plan", "work", "review", "summary"), "auto")
    review = "{verdict: approve, findings: [{severity: P2, summary: It was installed with npm.}]}"
    missions.set_up(box, reviewer=f"echo '{review}'", approvals={"iterate": relaxed})
    place = re.search(r"Work only in (.*)", box.harness("iterate", "Pad", "--plan", "Add one file.").out)[1]
    write_tree(place, {"pad.js": "pad();\n"})
    box.harness("iterate", "--submit", "Pad numbers")
    file, post = draft(box)
    finish(box, file, post, check={"refuse": "npm install"}, text="Use pnpm add.")
    land(box, file)
    refusal = box.hook("PreToolUse", tool_name="Bash", tool_input={"command": "npm install left-pad"})
    assert refusal.status == 2 and "Use pnpm add." in refusal.err


@pytest.mark.parametrize(
    "guard",
    ["", "guard:\n", "guard: {}\n", "guard: {refuse: []}\n", "guard:\n    refuse:\n    - {command: é}  # kept\n"],
)
def test_a_config_keeps_its_comments_in_any_style(guard):
    for gates in ("gates: {}", "gates: {a: {run: b}}", "gates:\n  # first\n  a:\n    run: b"):
        text = f"# kept é\nversion: 1\n{guard}{gates}\n"
        patched = _inserted(
            _inserted(text, ["gates"], {"new": {"run": "a: 'b'"}}), ["guard", "refuse"], [{"command": "x"}]
        )
        old, new = yaml.safe_load(text), yaml.safe_load(patched)
        assert new["gates"] == {"new": {"run": "a: 'b'"}, **old["gates"]}
        assert new["guard"]["refuse"] == [{"command": "x"}, *(old.get("guard") or {}).get("refuse", [])]
        assert re.findall("#.*", patched) == re.findall("#.*", text)


def test_the_draft_targets_the_entry_that_exists_and_the_check_refuses_what_apply_would(box):
    entry = {".harness/kb/api.md": "---\npaths: [src/api/*.py, web/**]\n---\n- Routes return JSON.\n"}
    nights.set_up(box, files=FILES | entry)
    play(box, unscoped(box, "T1"))
    file, post = draft(box)
    assert (post["lessons"][0]["target"], post["lessons"][0]["paths"]) == (*entry, ["src/api/*.py", "web/**"])
    finish(box, file, post)
    box.harness("learn", "--check")
    finish(box, file, post, paths=["**"])
    refusal = box.harness("learn", "--check", expect=1).err
    assert "the same paths" in refusal and refusal == box.harness("apply", file, expect=1).err
    finish(box, file, post, paths=["src/api/*.py", "web/**"])
    box.harness("apply", file, expect=3)
    said = nights.typed(box, "approve", "")["systemMessage"]
    assert "goes on to the gates and reviews" in said and "Workers" not in said and "workers" not in said
