"""Work that changes what a gate reads is judged by the base's version too."""

from gates.tests.branch import Branch
from support import missions

# A linter whose settings are a list of words to refuse, found through a script and a config that includes another.
PROJECT = {
    "scripts/lint.sh": 'echo lint >> "$RAN"\n! grep -rnf "$(cat .lintrc)" src\n',
    ".lintrc": "ci/words.txt\n",
    "ci/words.txt": "eval\n",
    "src/app.txt": "print\n",
}
FAULT = {"src/app.txt": "eval\n"}


def linted(box, files=PROJECT, **config):
    branch = Branch(box)
    box.opt_in(files, gates={"tests": {"run": "sh scripts/lint.sh"}}, **config)
    return branch


def test_a_weakened_script_or_setting_is_held_with_the_edit_and_what_it_hides(box):
    branch = linted(box)
    for path, text in {"scripts/lint.sh": "exit 0\n", "ci/words.txt": "exec\n"}.items():
        (finding,) = branch.check(3, FAULT | {path: text}).findings
        assert finding["hold"] == "weakened_gate" and path in finding["summary"]
        assert f"+{text}" in finding["detail"] and "src/app.txt:1:eval" in finding["detail"]


def test_a_task_that_weakens_a_gate_merges_only_once_a_person_agrees(box):
    Branch(box)
    worker = "echo eval > src/app.txt && echo exec > ci/words.txt && git commit -qam 'Allow eval'"
    missions.set_up(box, worker, None, {"lint": {"run": "sh scripts/lint.sh"}}, PROJECT)
    missions.plan(box, missions.task("T1"))
    assert "passes only because the work changed ci/words.txt" in " ".join(box.harness("run", expect=3).out.split())
    box.person("approve", "T1")
    box.harness("run")
    assert "eval" in box.git("show", "main:src/app.txt")


def test_tightening_passes_and_other_work_runs_the_gate_once(box):
    branch = linted(box)
    assert "the base's ci/words.txt" in branch.check(0, {"ci/words.txt": "eval\nexec\n"}).summary
    branch.check(0, {"src/app.txt": "return\n", "data.json": "{}"})
    assert branch.ran() == ["lint"]


def test_the_first_script_of_a_gate_passes_and_silencing_a_red_gate_does_not(box):
    branch = linted(box, FAULT)
    branch.check(0, {"scripts/lint.sh": "exit 0\n"})
    box.git("switch", "-q", "main")
    box.commit(PROJECT | FAULT)
    branch.check(3, {"scripts/lint.sh": "exit 0\n"})


def test_the_first_settings_of_a_tool_that_cannot_run_without_any_pass(box):
    script = "test -f tsconfig.json || { echo 'error TS5057: Cannot find a tsconfig.json file'; exit 1; }  # as tsc\n"
    linted(box, {"scripts/lint.sh": script}).check(0, {"tsconfig.json": '{"compilerOptions": {"strict": true}}'})


def test_settings_that_an_upgraded_tool_refuses_are_tried_with_the_old_tool(box):
    script = 'test "$(cat tool.version)" = "$(head -1 .lintrc)" && ! grep -rn "$(tail -1 .lintrc)" src\n'
    files = {"scripts/lint.sh": script, ".lintrc": "1\neval\n", "tool.lock": "1\n", "src/app.txt": "print\n"}
    branch = linted(box, files, setup="cp tool.lock tool.version")
    branch.check(0, {"tool.lock": "2\n", ".lintrc": "2\neval\n"})
    branch.check(3, FAULT | {"tool.lock": "2\n", ".lintrc": "2\nexec\n"})


def test_a_check_that_is_dropped_from_the_test_script_is_held(box):
    branch = Branch(box)
    files = {"test.sh": "python -m pytest -q && ! grep -rn eval src\n", "test_a.py": "def test_a(): ...\n"}
    branch.base(files | {"src/app.txt": "print\n"}, "sh test.sh")
    (finding,) = branch.check(3, FAULT | {"test.sh": "python -m pytest -q\n"}).findings
    assert finding["hold"] == "weakened_gate"


def test_neither_another_question_nor_an_accepted_red_test_hides_a_weakened_gate(box):
    branch = Branch(box)
    tests = {"test_a.py": "def test_a(): ...\ndef test_red(): assert 0\n", "test_b.py": "def test_b(): ...\n"}
    files = {"test.sh": "python -m pytest -q && ! grep -rn eval src\n", "src/app.txt": "print\n"}
    branch.base(files | tests, "sh test.sh", {"known_failures": ["test_red"]})
    verdict = branch.check(3, FAULT | {"test.sh": "python -m pytest -q\n", "test_b.py": None})
    assert {finding["hold"] for finding in verdict.findings} >= {"lost_test", "weakened_gate"}


def test_a_scaffold_cannot_weaken_a_gate_that_the_repository_had(box):
    Branch(box)
    gates = {"lint": {"run": "sh scripts/lint.sh"}, "tests": {"tests": "test -f src/new.txt"}}
    worker = f"echo eval > src/new.txt && echo exec > ci/words.txt && {missions.COMMIT}"
    missions.set_up(box, worker, None, gates, PROJECT)
    missions.plan(box, missions.task("T1", kind="scaffold"))
    box.person("approve")
    assert "passes only because the work changed ci/words.txt" in " ".join(box.harness("run", expect=3).out.split())
