"""What a worker is given when two tasks add a function at the same place."""

from pathlib import Path

from support import missions
from support.missions import task

MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")


def source(*names):
    return "".join(f"#[inline]\nfn {name}() {{\n    {name}_it();\n}}\n\n" for name in ("old", *names)) + "mod end;\n"


def without_markers(workspace):
    lines = Path(workspace, "lib.txt").read_text().splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith(MARKERS))


def both_written(box):
    missions.set_up(box, None, files={"lib.txt": source()})
    missions.plan(box, task("A"), task("B"))
    workspaces = [missions.claim(box, name) for name in "AB"]
    for name, workspace in zip("ab", workspaces, strict=True):
        box.commit({"lib.txt": source(name)}, cwd=workspace)
    box.harness("submit", "A", cwd=workspaces[0])
    box.harness("step")
    return workspaces[1]


def test_check_gives_one_command_that_shows_both_sides_whole(box):
    workspace = both_written(box)
    refusal = box.harness("check", cwd=workspace, expect=1).err
    assert "in:\n  lib.txt\n" in refusal
    shown = box.run(["sh", "-c", refusal.partition("Start with: ")[2]], cwd=workspace).out
    assert "fn a()" in shown and "fn b()" in shown
    assert without_markers(workspace) == source("b", "a")


def test_the_next_attempt_finds_both_sides_whole_in_its_brief(box):
    box.harness("submit", "B", cwd=both_written(box))
    box.harness("step", expect=None)
    brief = box.harness("claim", "B").out
    conflict = brief.partition("++<<<<<<< HEAD\n")[2].partition("++>>>>>>>")[0]
    assert "fn a()" in conflict and "fn b()" in conflict
    assert without_markers(brief.partition("Work only in ")[2].splitlines()[0]) == source("b", "a")
