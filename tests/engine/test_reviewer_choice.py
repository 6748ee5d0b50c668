"""Code decides which of the plugin's reviewers read a change."""

import pytest

from harness.gates.reviewer_choice import is_documentation
from support import missions
from support.missions import task

NAMES = ("security", "correctness", "build")
EVERYONE = set(NAMES)
APP = "".join(f"LINE_{number} = {number}\n" for number in range(20))


def set_up(box, files=None, **more_gates):
    command = 'cat > "$OUT/brief-{0}-$HARNESS_TASK"; echo {0} >> "$OUT/read-$HARNESS_TASK"; ' + missions.APPROVE
    roles = {f"reviewer-{name}": {"command": command.format(name)} for name in (*NAMES, "own")}
    roles["worker"] = {"command": missions.WORKER}
    gates = {name: {"agent": f"reviewer-{name}"} for name in NAMES} | more_gates
    missions.set_up(box, gates=gates, roles=roles, files=files)


def approval(box):
    (box.folder / "approval.yaml").write_text("verdict: approve\n")
    return box.folder / "approval.yaml"


def readers(box, name="T1"):
    """Who has read the task since this was last asked."""
    log = box.folder / f"read-{name}"
    found = set(log.read_text().split()) if log.exists() else set()
    log.unlink(missing_ok=True)
    return found


@pytest.mark.parametrize(
    "path", ["README.md", "LICENSE", "web/README.md", "docs/guide.rst", "docs/ref/models.txt", "docs/a.png", "NOTES.md"]
)
def test_prose_is_documentation(path):
    assert is_documentation(path)


@pytest.mark.parametrize(
    "path",
    [
        *("docs/conf.py", "docs/requirements.txt", "docs/page.mdx", "docs/logo.svg", "requirements.txt", "robots.txt"),
        *("agents/worker.md", "skills/a/README.md", "SKILL.md", "src/mail/welcome.md", "bin/changelog", "history.py"),
        *("CLAUDE.md", "claude.local.md", "docs/AGENTS.md", "GEMINI.md"),
    ],
)
def test_anything_that_a_program_may_read_is_code(path):
    assert not is_documentation(path)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"docs/guide.md": "Run it.\n"}, {"correctness"}),
        ({"docs/guide.md": "Run it.\n", "app.py": "A = 1\n"}, EVERYONE),
        ({"docs/guide.md": "<script src=x></script>\n"}, EVERYONE),
    ],
    ids=["documentation", "with code", "with a script"],
)
def test_only_the_reviewers_that_a_change_needs_read_it(box, files, expected):
    set_up(box, own={"agent": "reviewer-own"})
    missions.plan(box)
    missions.build(box, "T1", files)
    box.harness("run")
    assert readers(box) == {*expected, "own"}
    shown = box.harness("status", "T1").out
    assert all(f"skipped {name}: only documentation changed" in shown for name in EVERYONE - expected)


def test_with_no_task_neither_prose_nor_an_approved_set_up_goes_to_a_reviewer(box):
    set_up(box)
    box.write({"README.md": "Hello\n"})
    assert "This checkout is now on the branch harness/ship-" in box.harness("merge", "-m", "Greet").err
    box.write({"CLAUDE.md": "Be brief.\n", ".claude/settings.json": "{}\n", ".gitignore": "dist\n"})
    assert "/harness:approve m2/change" in missions.call(box, "harness merge -m 'Set up'").out
    assert "never edit" not in box.hook("SessionStart", source="compact").out
    typed = box.hook("UserPromptExpansion", command_name="harness:approve", env={"CLAUDE_CODE_SESSION_ATTENDED": "1"})
    assert "back on main" in missions.call(box, typed.json["systemMessage"].partition("Go on with: ")[2]).out
    assert readers(box, "change") == set()
    box.write({"GEMINI.md": "Nobody has approved this.\n"})
    box.harness("merge", "-m", "Instruct")
    assert readers(box, "change") == EVERYONE
    box.write({".harness/scenarios/HP-a.scenario.md": "Nor this.\n", ".gitignore": "src\n"})
    box.harness("merge", "-m", "Add a scenario")
    assert readers(box, "change") == EVERYONE


def test_a_lesson_is_read_by_a_person_and_no_reviewer(box):
    set_up(box)
    missions.plan(box)
    missions.build(box, "T1", {".harness/rules/worker.md": "Round once.\n", "docs/solutions/m1.md": "It rounded.\n"})
    box.harness("run", expect=3)
    box.person("approve")
    box.harness("run")
    assert readers(box) == set()
    assert "skipped security: only instructions for agents changed" in box.harness("status", "T1").out


@pytest.mark.parametrize(
    ("path", "expected"),
    [("CHANGELOG.md", {"correctness"}), ("app.py", {"security", "correctness"}), ("settings.py", EVERYONE)],
)
def test_a_resolved_conflict_goes_to_the_reviewers_of_that_file(box, path, expected):
    set_up(box, files={path: "OLD = 0\n", "shared.py": APP})
    missions.plan(box, task("T1"), task("T2", "T1", paths=["later.py"]))
    missions.build(box, "T1", {path: "MINE = 1\n", "shared.py": APP.replace("= 1\n", "= 'mine'\n")})
    box.harness("step")
    box.commit({path: "THEIRS = 2\n", "shared.py": APP.replace("= 18\n", "= 'theirs'\n")}, "Add theirs")
    for name in NAMES:
        box.person("review", "T1", "--gate", name, approval(box))
    box.harness("step")

    workspace = missions.claim(box, "T1")
    told = box.harness("brief", "T1").out
    assert "Add theirs" in told and "+THEIRS = 2" in told and "'theirs'" not in told
    box.commit({path: "MINE = 1\nTHEIRS = 2\n"}, cwd=workspace)
    box.harness("submit", "T1", cwd=workspace)
    box.harness("step")

    brief = box.harness("brief", "T1", "--gate", "correctness").out
    assert "Add theirs" in brief and "T2: Build T2 (builds on this task). Paths: later.py" in brief
    since = brief.partition("## Changed since")[2]
    assert "-=======" in since and "shared.py" not in since and "never committed" in since
    under_way = box.harness("status").out
    assert "Still open after a first attempt: T1." in under_way and "Did not pass" not in under_way
    box.harness("run")
    assert f"tried again: It conflicts with main in: {path}" in box.harness("status").out
    assert readers(box) == expected
    shown = box.harness("status", "T1").out
    assert all(f"skipped {name}: it passed round 1, and since then" in shown for name in EVERYONE - expected)
