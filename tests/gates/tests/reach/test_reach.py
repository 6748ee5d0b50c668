"""A task's own tests must reach its work, through a real mission."""

from gates.tests.projects import PYTEST
from gates.tests.tasks import GATES, planned
from harness.config.settings import Config
from harness.config.validating import validated
from harness.gates.tests.changes.sides import Sides
from harness.gates.tests.reach.subjects import subjects
from harness.gates.work import Work
from harness.system.git import Repo
from support import missions
from support.repos import write_tree

CODE = PYTEST.files["calc.py"] + "\n\ndef triple(n):\n    return n * 3\n\n\ndef half(n):\n    return n // 2\n"


def test_a_mocked_or_unchecked_function_goes_back_by_name(branch):
    tests = (
        "from unittest import mock\nimport calc\n\n"
        "def test_triples():\n    assert isinstance(calc.triple(2), int)\n\n"
        "def test_halves():\n    with mock.patch('calc.half', return_value=2):\n        assert calc.half(4) == 2\n"
    )
    check = planned(branch, PYTEST.files, PYTEST.command, T1={"kind": "feature"})
    said = check("T1", 1, {"calc.py": CODE, "tests/test_more.py": tests})
    assert "calc.py:5 `triple` can return a wrong value, and the task's tests still pass" in said
    assert "calc.py:9 `half` is never called by the task's tests" in said


def test_a_fix_needs_a_test_that_fails_for_more_than_a_new_import(branch):
    code = CODE.replace("def half(n):\n    return n // 2", "def half(n):\n    return n / PARTS") + "\n\nPARTS = 2\n"
    test = "from calc import PARTS, half\n\ndef test_halves():\n    assert half({}) == {}\n"
    check = planned(branch, PYTEST.files | {"calc.py": CODE}, PYTEST.command, T1={"kind": "fix"})
    said = check("T1", 1, {"calc.py": code, "tests/test_more.py": test.format(4, 2)})
    assert "The tests fail without the fix only for lack of `PARTS`" in said
    check("T1", 0, {"tests/test_more.py": test.format(5, 2.5)})


def test_sound_work_merges_and_the_reviewer_and_the_page_learn_what_is_unproven(branch):
    box = branch.box
    ring = "\n\ndef ring():\n    # not tested: it needs a real bell\n    print('\\a')\n"
    tests = "\n\ndef test_triples():\n    assert calc.triple(2) == 6\n"
    tests += "\n\ndef test_halves():\n    assert calc.half(4) == 2\n"
    work = {"calc.py": CODE + ring, "calc.rb": "def a; end\n", "tests/test_more.py": "import calc\n" + tests}
    write_tree(box.folder / "work", work)
    reviewer = f'cat > "$OUT/brief" && {missions.APPROVE}'
    files = PYTEST.files | {".gitignore": "__pycache__\n"}
    missions.set_up(box, f'cp -R "$OUT/work/." . && {missions.COMMIT}', reviewer, GATES, files)
    missions.plan(box, missions.task("T1", kind="feature"))
    box.harness("run")
    assert missions.states(box) == {"T1": "merged"}
    assert "notice a break in 2 of 3 changed functions" in box.harness("status", "T1").out
    box.harness("report", "--html", box.folder / "page.html")
    for shown in ("brief", "page.html"):
        text = (box.folder / shown).read_text()
        assert "its author says: it needs a real bell" in text
        assert "calc.rb is in a language whose functions harness cannot break" in text


def test_a_browser_gate_excuses_only_the_code_that_works_on_a_page(box):
    base = box.commit({"README.md": "A board\n"})
    page = "function draw(n) { document.body.append(n) }\n"
    head = box.commit({"src/page.js": page, "src/store.js": "function move(n) { return n + 1 }\n"})
    source = "version: 1\ngates: {tests: {tests: npm test}, browser: {serve: npm start, paths: ['src/**']}}"
    config = Config.of("main", validated(source.encode(), "the config"))
    work = Work(Repo.find(box.root), config, base, head, (head,))
    found = subjects(Sides(work, config.gates["tests"], set()), work.changed)
    assert {each.function.name: each.excuse for each in found} == {"draw": "a browser gate covers its file", "move": ""}
