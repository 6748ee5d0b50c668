"""One change with the person present: code holds each pause."""

import re
from pathlib import Path

from support import missions as m

RELAXED = dict.fromkeys(("plan", "work", "review", "summary"), "auto")


def folder(done):
    return Path(re.search(r"Work only in (.*)", done.out)[1])


def test_it_pauses_at_plan_work_and_summary(box):
    m.set_up(box, reviewer=f'cat > "$OUT/reviewed"; {m.APPROVE}')
    assert "Add one file." in box.harness("iterate", "Greet", "--plan", "Add one file.", expect=3).out
    box.harness("iterate", "--submit", "Too early", expect=1)
    box.person("approve")
    place = folder(box.harness("iterate"))
    (place / "greeting.txt").write_text("hello\n")
    assert box.git("status", "--porcelain") == ""
    assert "+hello" in box.harness("iterate", "--submit", "Greet people\n\nThey asked.", expect=3).out
    assert not (box.folder / "reviewed").exists()
    box.harness("approve", expect=1)
    box.harness("run", expect=3)
    box.person("approve")
    shown = box.harness("iterate", expect=3).out
    assert all(part in shown for part in ("paused at summary", "passed  review", "They asked."))
    assert "greeting.txt" not in m.on_main(box)
    box.person("approve")
    box.harness("iterate")
    assert "Add one file." in (box.folder / "reviewed").read_text()
    assert box.git("log", "-1", "--format=%B").startswith("Greet people\n\nThey asked.")
    assert "greeting.txt" in m.on_main(box)
    m.assert_tidy(box)


def test_a_pause_is_passed_for_one_commit_only(box):
    m.set_up(box, approvals={"iterate": RELAXED | {"work": "human"}})
    place = folder(box.harness("iterate", "Greet"))
    (place / "greeting.txt").write_text("BAD\n")
    box.harness("iterate", "--submit", "Greet", expect=3)
    box.person("approve")
    assert "greeting.txt:1:BAD" in box.harness("iterate", expect=1).out
    (place / "greeting.txt").write_text("good\n")
    assert "paused at work" in box.harness("iterate", "--submit", "Greet", expect=3).out
    restore = box.person("approve", "m1", "--drop").out.partition("To get it back: ")[2].splitlines()[0]
    assert "greeting.txt" not in m.on_main(box)
    m.assert_tidy(box)
    box.run(restore.split())
    assert (box.root / restore.split()[-2] / "greeting.txt").read_text() == "good\n"
    m.call(box, "harness iterate Next")


def typed(box, session):
    env = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_PID": "1"}
    return box.hook("UserPromptExpansion", session=session, command_name="harness:approve", env=env).json


def test_a_change_of_mind_and_a_clear_cost_no_further_approval(box):
    remark = "printf 'verdict: approve\\nfindings: [{severity: P2, summary: Curt.}]'"
    m.set_up(box, reviewer=f'cat > "$OUT/reviewed"; {remark}')
    m.call(box, "harness iterate Greet --plan 'Say hello.'")
    box.hook("Stop")
    place = Path(re.search(r"Work only in (.*)", typed(box, "s1")["systemMessage"])[1])
    (place / "greeting.txt").write_text("hello\n")
    m.call(box, "harness iterate --submit Greet")
    (place / "greeting.txt").write_text("goodbye\n")
    assert "Paused at work" in m.call(box, "harness iterate --plan 'Say goodbye.' --submit Part").out

    box.hook("SessionEnd", reason="clear", env={"CLAUDE_PID": "1"})
    start = box.hook("SessionStart", session="s2", source="clear", env={"CLAUDE_PID": "1"}).json
    assert "Say goodbye." in start["hookSpecificOutput"]["additionalContext"]
    assert "Say goodbye." in start["systemMessage"] and "+goodbye" in start["systemMessage"]
    typed(box, "s2")
    assert "Curt." in m.call(box, "harness iterate", session="s2").out
    assert "Say goodbye." in (box.folder / "reviewed").read_text()
    assert "you have not seen this" in typed(box, "s3")["reason"]
    typed(box, "s3")
    m.call(box, "harness iterate", session="s3")
    assert box.git("show", "main:greeting.txt") == "goodbye"


def test_a_trivial_change_is_one_approval_unless_it_grows(box):
    m.set_up(box)
    box.harness("iterate", "Small", "--trivial")
    box.write({"README.md": "Hello\n"})
    assert "+Hello" in box.harness("iterate", "--submit", "Small", expect=3).out
    box.person("approve")
    box.harness("iterate")
    assert box.git("show", "main:README.md") == "Hello"
    box.harness("iterate", "Large", "--plan", "One line.", "--trivial")
    box.write({"long.txt": "line\n" * 21})
    assert "also approves the plan" in box.harness("iterate", "--submit", "Large", expect=3).out


def test_a_one_line_fix_takes_no_worktree_and_no_planning_file(box):
    m.set_up(box, approvals={"iterate": RELAXED})
    before = box.git("rev-parse", "HEAD")
    assert folder(box.harness("iterate", "Fix a typo", "--trivial")) == box.root
    box.write({"README.md": "Hello\n"})
    box.harness("iterate", "--submit", "Fix a typo")
    assert box.git("diff", "--name-only", before, "main") == "README.md"
    m.assert_tidy(box)


def test_giving_up_a_trivial_change_puts_the_checkout_back(box):
    m.set_up(box, approvals={"iterate": {"plan": "auto"}})
    box.harness("iterate", "Small", "--trivial")
    box.write({"README.md": "Hello\n"})
    box.harness("iterate", "--submit", "Small", expect=3)
    box.person("approve", "change", "--drop")
    m.assert_tidy(box)
    assert "Small" in box.git("for-each-ref", "--format=%(subject)", "refs/harness")


def test_a_change_that_is_not_trivial_after_all_leaves_the_checkout(box):
    m.set_up(box, approvals={"iterate": RELAXED})
    box.harness("iterate", "Small", "--trivial")
    box.write({"long.txt": "BAD\n" * 21})
    place = folder(box.harness("iterate", "--submit", "Small", expect=1))
    assert (place / "long.txt").exists()
    assert not (box.root / "long.txt").exists()
    assert box.git("branch", "--show-current") == "main"


def test_a_trivial_change_never_takes_the_persons_own_edits_along(box):
    m.set_up(box, approvals={"iterate": RELAXED})
    box.write({"mine.txt": "unfinished\n"})
    (folder(box.harness("iterate", "Fix a typo", "--trivial")) / "README.md").write_text("Hello\n")
    box.harness("iterate", "--submit", "Fix a typo")
    assert box.git("status", "--porcelain") == "?? mine.txt"
    assert (box.root / "README.md").read_text() == "Hello\n"
