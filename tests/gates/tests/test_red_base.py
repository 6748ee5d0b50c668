"""Tests that are red on the base: nothing passes until a person accepts them, and they hide nothing else."""

import re

import pytest

from gates.tests.projects import GO, PROJECTS, UNITTEST
from harness.config.settings import Gate
from harness.gates.browser import programs
from harness.gates.tests import proof
from harness.gates.tests.results import JUNIT, Case, Run
from harness.gates.tests.runners import for_nextest
from support import missions, nights

GREETS = "import unittest\n\nclass T(unittest.TestCase):\n    def test_greets(self):\n        open('generated/hello')\n"
FILES = UNITTEST.files | {"tests/test_greet.py": GREETS, ".gitignore": "generated/\n__pycache__\n"}
RED = "tests/test_greet.py::T::test_greets"
GATES = {"tests": {"tests": UNITTEST.command}}


def test_a_plain_branch_is_held_until_a_person_accepts_them_once(branch):
    box = branch.box
    branch.base(FILES, UNITTEST.command)
    box.write({"generated/hello": "only in the person's checkout"})
    (finding,) = branch.check(3, {"a.txt": ""}).findings
    assert finding["hold"] == "red_on_base"
    assert all(said in finding["detail"] for said in (RED, "FileNotFoundError", "generated/", "`setup`"))
    branch.check(3, {"tests/test_greet.py": None})

    branch.work({"tests/test_greet.py": None, "tests/test_moved.py": GREETS})
    box.harness("merge", expect=3)
    box.person("approve")
    box.harness("merge")
    branch.check(0, {"b.txt": ""})

    box.git("checkout", "-q", "main")
    box.commit({"tests/test_more.py": GREETS})
    assert branch.check(3, {"c.txt": ""}).gate["details"]["unaccepted"] == ["tests/test_more.py::T::test_greets"]


def test_set_up_shows_what_to_write_in_the_config(branch):
    branch.base(FILES, UNITTEST.command)
    advice = branch.check(1).findings[-1]["detail"]
    assert f"{RED}: FileNotFoundError" in advice
    branch.base(FILES, UNITTEST.command, {"known_failures": re.findall(r"- '(.*)'", advice)})
    assert branch.check(0).names["red_on_base"] == [RED]


def test_a_plan_can_accept_them_as_set_up_says_and_no_worker_is_sent_after_them(box):
    nights.set_up(box, gates=GATES | {"review": {"agent": "critic"}}, files=FILES)
    accept = {"known_failures": [RED]}
    chore = missions.task("T1", kind="chore")
    refusal = missions.plan(box, chore, config={"gates": {"tsets": accept}}, expect=2).err
    assert "would leave the config invalid. gates.tsets: Give this gate" in refusal
    missions.plan(box, chore, config={"gates": {"tests": accept}})
    box.person("approve")
    nights.script(box, "T1-1", review=[nights.finding("P1", "It is rude.", "T1.txt", 1)])
    box.harness("run")
    assert RED in nights.brief(box, "T1-1").partition("## Tests that already fail")[2]
    repairs = nights.brief(box, "T1-2").partition("## What to repair")[2].partition("\n## ")[0]
    assert "review failed (0 P0, 1 P1, 0 P2)" in repairs and RED not in repairs
    assert RED not in box.harness("learn", "m1", "--evidence").out


def test_the_plan_asks_so_that_the_mission_does_not(branch):
    box = branch.box
    missions.set_up(box, gates=GATES, files=FILES)
    mends = missions.task("T1", criteria=[{"text": "It greets.", "test": RED}])
    shown = missions.plan(box, mends, missions.task("T2")).out
    assert "Approve it:" in shown, "T2 would be held over the test that T1 is to mend"
    shown = missions.plan(box).out
    assert RED in shown and "Approving accepts them" in shown
    assert "Approve it:" in shown, "although plans need no approval here"
    branch.log.write_text("")
    box.person("approve")
    assert branch.ran() == [], "approval runs no test"
    box.harness("run")
    assert missions.states(box) == {"T1": "merged"}
    assert RED not in missions.plan(box, missions.task("T2")).out


@pytest.mark.parametrize(
    ("runner", "bail"),
    [("pytest", "-x"), ("unittest", "--failfast"), ("jest", "--bail 1"), ("vitest", "--bail=1"), ("go", "--failfast")],
)
def test_a_red_test_hides_neither_later_tests_nor_the_rest_of_the_command(branch, runner, bail):
    project = PROJECTS[runner]
    branch.use(*project.programs)
    red = {project.code: project.files[project.code].replace("* 2", "* 3")}
    branch.base(
        project.files | red, f"{project.command} {bail} && ! grep bad README.md", {"known_failures": [project.name]}
    )
    verdict = branch.check(1, {"README.md": "bad\n"})
    assert verdict.summary == "1 passed, 1 red on base, 1 always skipped"
    assert "exited 1, and not because of its red tests" in verdict.findings[0]["summary"]


def test_an_accepted_panic_does_not_hide_the_tests_after_it(branch):
    branch.use("go")
    panics = 'package calc\n\nimport "testing"\n\nfunc TestPanics(t *testing.T) { panic("no database") }\n'
    branch.base(GO.files | {"a_test.go": panics}, GO.command, {"known_failures": ["a_test.go::TestPanics"]})
    assert "ended before 2 of its tests had begun: TestDoubles" in branch.check(3, {GO.code: ("* 2", "* 3")}).text


def test_a_runner_that_gives_no_results_cannot_vouch_for_an_edit_to_its_tests(branch):
    files = UNITTEST.files | {"bin/mocha": "#!/bin/sh\n", "web/a.test.js": "describe('a', () => {\n})\n"}
    branch.base(files, f"{UNITTEST.command} && bin/mocha web")
    added = branch.check(0, {"web/a.test.js": ("{\n", "{\n  it('works', () => {})\n")})
    assert added.summary.endswith("; of mocha, only the exit status is seen")
    assert branch.check(3, {"web/a.test.js": ("describe", "describe.skip")}).held("changed_test") == ["web/a.test.js"]


@pytest.mark.parametrize(
    ("commands", "stops"),
    [
        ("rspec spec/unit && rspec spec/api", True),
        ("npm test\nmocha unit 2>&1 && mocha api", True),
        ("bun test --bail", True),
        ("rspec; rubocop", True),
        ("make test\ntest: unit api\nunit:\n\trspec spec/unit\napi:\n\trspec spec/api", True),
        ("npm test\nmocha --reporter xunit", False),
        ("bundle exec rspec --fail-fast", True),
        ("cd tests && RAILS_ENV=test bin/rails db:test:prepare && bundle exec rspec", False),
        ("npm run build && mocha --no-bail", False),
    ],
)
def test_a_runner_that_cannot_be_made_to_go_on_proves_nothing_past_a_red_test(commands, stops):
    run = Run.of([Case("a", "green", "passed"), Case("a", "red", "failed")], runners=[JUNIT], status=1)
    gate = Gate("tests", "tests", tests=commands.partition("\n")[0])
    assert (proof.CUT_SHORT in proof.flaws(run, gate, commands)) == stops


def test_nextest_is_read_by_its_status_lines():
    printed = """\
    Starting 4 tests across 2 binaries (1 test skipped)
        SKIP [         ] (───) calc later
  TRY 1 FAIL [   0.127s] (───) calc tests::flaky
  TRY 2 PASS [   0.007s] (1/4) calc tests::flaky
        SLOW [> 60.000s] (───) calc::api serves
        PASS [  61.009s] (2/4) calc::api serves
     SIGABRT [   0.008s] calc::bin/calc aborts
        FAIL [   0.118s] (4/4) calc tests::doubles
    left: 63
     Summary [  61.242s] 4 tests run: 2 passed (1 flaky), 2 failed, 1 skipped
"""
    results = for_nextest._Results()
    for line in printed.splitlines(keepends=True):
        results.read(line)
    assert list(results.outcomes.values()) == ["skipped", "flaky", "passed", "failed", "failed"]
    assert results.output["calc", "tests::doubles"] == ["    left: 63\n"]
    assert results.complete


def test_a_command_gate_that_is_red_on_the_base_is_named_before_the_person_leaves(box):
    missions.set_up(box, gates={"lint": {"run": "echo a.json is untidy; false"}}, approvals={"plan": "human"})
    assert "a.json is untidy" in missions.plan(box).out
    said = box.hook("UserPromptExpansion", command_name="harness:approve", env={"CLAUDE_CODE_SESSION_ATTENDED": "1"})
    assert "Do not leave yet" in said.out and "You can leave" not in said.out


@pytest.mark.parametrize("installed", [False, True])
def test_a_missing_browser_keeps_the_person_only_until_it_is_installed(box, installed):
    driver = box.folder / "agent-browser"
    box.env |= {"HARNESS_AGENT_BROWSER": str(driver), "AGENT_BROWSER_EXECUTABLE_PATH": "true"}
    missions.set_up(box, gates={"browser": {"serve": "true", "paths": ["web/**"]}}, approvals={"plan": "human"})
    assert f"Install it with: {programs.INSTALL_DRIVER}\n" in missions.plan(box).out
    if installed:
        driver.write_text(f"#!/bin/sh\necho {programs.VERSION}\n")
        driver.chmod(0o755)
    said = box.hook("UserPromptExpansion", command_name="harness:approve", env={"CLAUDE_CODE_SESSION_ATTENDED": "1"})
    assert ("You can leave" in said.out) == installed
    assert (programs.INSTALL_DRIVER in said.out) != installed
