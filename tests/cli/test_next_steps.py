"""A command's last words lead to the next step."""

import shlex
from pathlib import Path

from support import missions

SPEC = ".harness/specs/my export"


def test_from_a_spec_to_its_plan_to_the_report_and_the_commit_that_keeps_it(box):
    missions.set_up(box)
    box.write({f"{SPEC}/spec.md": "---\ntitle: Export\n---\n## Scope\nAll: of it\n"})
    assert "/harness:plan" in box.harness("plan", f"{SPEC}/spec.md", expect=2).err
    box.write({f"{SPEC}/plan.yaml": {"title": "Export", "tasks": [missions.task("T1")]}})
    box.write({".harness/specs/draft/spec.md": "Later\n"})
    (hint,) = {box.harness("plan", name, expect=2).err.splitlines()[-1] for name in (SPEC, f"{SPEC}/spec.md")}
    box.harness(*shlex.split(hint.partition(": harness ")[2]))

    (command,) = [line for line in box.harness("run").out.splitlines() if "git add" in line]
    assert box.run(["sh", "-c", command]).status == 0
    assert "git add" not in box.harness("status").out
    for words in (["--html"], ["--html", "m1"]):
        assert "<html" in Path(box.harness("report", *words).out.strip()).read_text()
    assert box.git("status", "--porcelain") == "?? .harness/specs/draft/"


def test_step_says_once_what_went_to_review_and_the_brief_has_no_empty_heading(box):
    rule = {".harness/rules/worker.md": "Keep it small.\n"}
    missions.set_up(box, worker=None, gates={"build": {"agent": "reviewer-build"}}, files=rule)
    missions.plan(box)
    missions.build(box, "T1")
    assert [box.harness("step").out for _ in range(2)] == ["In review: T1\n", ""]
    brief = box.person("brief", "T1").out
    assert "\n## Team rules\n" in brief and "Team knowledge" not in brief
