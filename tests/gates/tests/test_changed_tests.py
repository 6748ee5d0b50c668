"""What a worker, a reviewer and a person are told when work edits tests that were there."""

import json
import re

from gates.tests.projects import CARGO, GO, PROJECTS
from support import missions
from support.repos import write_tree

TESTS = """\
import pytest
import calc

@pytest.mark.parametrize("n", range(12))
def test_rows(n):
    assert calc.show(n) == f"{n} kB"

def test_zero():
    assert calc.show(0) == "0 kB"
"""
CODE = 'def show(n):\n    return f"{n} kB"\n'
FILES = {"calc.py": CODE, "tests/test_calc.py": TESTS, ".gitignore": "__pycache__\n"}


def start(box, work, **task):
    write_tree(box.folder / "work", work)
    worker = f'cat > "$OUT/worker.txt"; cp -R "$OUT/work/." . && {missions.COMMIT}'
    reviewer = f'cat > "$OUT/reviewer.txt"; {missions.APPROVE}'
    missions.set_up(box, worker, reviewer, {"tests": {"tests": "python -m pytest -q"}}, FILES)
    missions.plan(box, missions.task("T1", **task))


def test_each_changed_test_is_told_once_and_the_lead_gets_every_answer(branch):
    box = branch.box
    work = {name: FILES[name].replace("kB", "KB") for name in ("calc.py", "tests/test_calc.py")}
    start(box, work, criteria=["It shows sizes."])
    box.harness("run", expect=3)
    (ask,) = missions.call(box, "harness next --json").json["actions"]
    assert (
        ask["question"] == "T1 is held. It changed 2 existing tests whose old versions now fail: test_rows, test_zero."
    )
    assert ask["command"] == f"/harness:approve m1/T1 --at {missions.status(box)['tasks'][0]['commit'][:8]}"
    assert ask["others"] == {
        "Send back": '/harness:approve m1/T1 --send-back "what to change"',
        "Drop": "/harness:approve m1/T1 --drop",
    }
    assert len(json.dumps(ask)) < 400
    assert (box.folder / "reviewer.txt").read_text().count("Before:") == 2

    branch.work(work)
    said = box.harness("check", expect=3).out
    assert said.count("Before:") == 2 and "test_rows, in 12 cases," in said and "test_rows[11]" in said
    assert "Restore the changed tests and fix the code" in said


def test_a_reviewer_clears_changed_tests_by_the_numbers_in_its_brief(box):
    write_tree(box.folder, {"CONTRACT.md": "## Criteria\n7. It says KB.\n"})
    missions.set_up(box, None, missions.APPROVE, {"tests": {"tests": "python -m pytest -q"}}, FILES)
    missions.plan(box, missions.task("T1", criteria=["Zero too."], covers=[7]), contract="CONTRACT.md")
    missions.build(box, "T1", {name: FILES[name].replace("kB", "KB") for name in ("calc.py", "tests/test_calc.py")})
    box.harness("step")
    rows, zero = re.findall(r"P1 (F\w+)", box.harness("status", "T1").out)

    def review(first, second, expect):
        changes = [{"test": rows, "criterion": first}, {"test": zero, "criterion": second}]
        write_tree(box.folder, {"report.json": json.dumps({"verdict": "approve", "test_changes": changes})})
        return box.person("review", "T1", box.folder / "report.json", expect=expect)

    assert "2 criteria (T1.1, 7)" in review(2, "T1.1", expect=2).err
    review(7, 1, expect=0)
    whys = [json.loads(data)["why"] for _, data, _ in missions.events(box, "cleared")]
    assert [why.partition(": ")[2] for why in whys] == ["It says KB.", "Zero too."]
    assert all(re.match(r"the \w+ reviewer agreed that this criterion needs the change: ", why) for why in whys)


def test_a_loosened_test_that_still_passes_holds_nothing_and_reviewers_are_pointed_at_it(box):
    loose = TESTS.replace('calc.show(0) == "0 kB"', 'calc.show(0).endswith("kB")')
    start(
        box, {"tests/test_calc.py": loose, "tests/test_new.py": "def test_new(): ...\n", "calc.py": CODE + "# Sizes.\n"}
    )
    box.harness("run")
    part = (box.folder / "reviewer.txt").read_text().partition("## Existing tests with lines")[2].partition("\n\n")[0]
    assert part.splitlines()[2:] == ["- tests/test_calc.py"]


def test_an_old_test_that_no_longer_compiles_is_held_without_its_neighbours(branch):
    branch.use("go")
    neighbour = 'package calc\n\nimport "testing"\n\nfunc limit() int { return 1 }\n\nfunc TestLimit(t *testing.T) {}\n'
    files = {name: GO.files[name] for name in ("go.mod", GO.code, GO.tests)}
    branch.base(files | {"limit_test.go": neighbour}, "go test -vet=off .")
    work = {GO.code: ("n int", "n, m int"), GO.tests: ("(21)", "(21, 0)")}
    assert branch.check(3, work).held("changed_test") == [GO.name]
    with_helper = branch.check(3, work | {"limit_test.go": ("return 1", "return 2")})
    assert with_helper.held("changed_test") == [GO.name, "limit_test.go::TestLimit"]


def test_the_edit_and_the_failure_are_shown_however_long_the_test_and_its_backtrace(branch):
    branch.use("cargo")
    branch.box.env["RUST_BACKTRACE"] = "1"
    code = CARGO.files[CARGO.code].replace("fn doubles() {\n", "fn doubles() {\n" + "        double(1);\n" * 100)
    branch.base({"Cargo.toml": CARGO.files["Cargo.toml"], CARGO.code: code}, "cargo test --lib")
    (finding,) = branch.check(3, {CARGO.code: code.replace("* 2", "* 3").replace("42", "63")}).findings
    assert re.search(r"^-.*42.*\n\+.*63", finding["detail"], re.M)
    assert "left: 63" in finding["detail"]


def test_an_error_that_comes_before_a_dump_of_the_page_is_shown(branch):
    project = PROJECTS["node"]
    branch.use(*project.programs)
    branch.base(project.files, project.command)
    error = 'throw new Error("No button is named Add\\n" + "  <li>guest</li>\\n".repeat(400) + "</body>")'
    broken = {project.code: ("* 2", f"* (() => {{ {error} }})()")}
    detail = branch.check(1, broken).findings[0]["detail"]
    assert "No button is named Add" in detail and "</body>" in detail

    branch.work(broken)
    tests = (branch.box.root / project.tests).read_text()
    branch.box.commit({project.tests: tests.replace("double(21)", "42")})
    failure = branch.check(3).findings[0]["detail"].partition("The old version, on the new code:")[2]
    assert "No button is named Add" in failure and "</body>" in failure
