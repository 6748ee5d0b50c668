"""`init` tries each gate once, and keeps what works."""

import pytest
import yaml

from gates.tests.branch import Branch
from gates.tests.more_projects import AUTOMAKE
from harness.gates.report import Finding, Report
from harness.model.severity import Severity
from harness.onboarding import remedies

CONFIG = ".harness/config.yaml"
TEST = "require('node:test')('%s', () => require('node:assert').ok(%s));\n"


def init(box, scripts, files):
    box.commit({"package.json": {"name": "app", "scripts": scripts}, **files})
    done = box.harness("init", "--yes")
    return yaml.safe_load((box.root / CONFIG).read_text())["gates"], done


def test_a_red_check_is_left_out_and_the_first_check_runs_the_suite_only_on_the_work(box):
    runs = box.folder / "runs"
    scripts = {"lint": "no-such-linter", "typecheck": "node -e 0", "test": f"echo $CI >>{runs} && node --test"}
    gates, done = init(box, scripts, {"a.test.js": TEST % ("a", "true"), ".gitignore": ".claude/\n"})
    assert "lint" not in gates and {"types", "tests"} <= gates.keys()
    assert "Trying tests: npm test\n  1 passed" in done.err
    assert "There is no lint gate" in done.err and "Install no-such-linter" in done.err
    box.commit()
    box.git("switch", "-qc", "work")
    box.commit({"README.md": "A note.\n"})
    box.harness("check")
    assert runs.read_text() == "true\ntrue\n"


def test_a_suite_with_a_red_test_is_kept_and_a_person_is_told_how_to_accept_it(box):
    gates, done = init(box, {"test": "node --test"}, {"a.test.js": TEST % ("good", "true") + TEST % ("old", "false")})
    assert gates["tests"] == {"tests": "npm test"}
    assert "known_failures:\n  - 'a.test.js::old'" in done.err


def test_a_suite_that_cannot_start_is_kept_so_that_nothing_merges_untested(box):
    gates, done = init(box, {"test": "no-such-runner"}, {"a.test.js": ""})
    assert gates["tests"] == {"tests": "npm test"}
    assert "Not ready: The gate tests cannot judge" in done.err


def test_an_autotools_project_is_ready_although_its_loose_python_tests_cannot_start(box):
    Branch(box).use("automake")
    loose = "import ctypes, unittest\nctypes.CDLL('./libcalc.so')\nclass Calc(unittest.TestCase): ...\n"
    box.commit(AUTOMAKE.files | {"bindings/test_calc.py": loose})
    done = box.harness("init", "--yes")
    assert "make -k check\n  2 passed" in done.err
    assert "The Python tests have no gate" in done.err and "Not ready" not in done.err


@pytest.mark.parametrize(("manager", "option"), [("poetry", "--no-root"), ("pdm", "--no-self")])
def test_an_application_that_is_no_package_still_gets_its_locked_dependencies(box, manager, option):
    program = box.folder / "manager" / manager
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\ncase "$*" in *{option}) ;; *) echo cannot build the project; exit 1 ;; esac\n')
    program.chmod(0o755)
    box.env["PATH"] = f"{program.parent}:{box.env['PATH']}"
    test = "import unittest\nclass App(unittest.TestCase):\n    def test_starts(self): ...\n"
    box.commit({"pyproject.toml": "[project]\nname = 'app'\n", f"{manager}.lock": "", "test_app.py": test})
    assert "Not ready" not in box.harness("init", "--yes").err
    assert yaml.safe_load((box.root / CONFIG).read_text())["setup"].endswith(option)


def test_a_command_that_names_no_tests_gates_by_its_exit_status(box):
    runs = box.folder / "runs"
    script = f"echo run >>{runs}\ngrep -q 42 answer\n"
    box.commit({"Makefile": "test:\n\tsh test.sh\n", "test.sh": script, "answer": "42\n"})
    assert "proves less" in box.harness("init", "--yes").err
    box.commit()
    box.git("switch", "-qc", "work")
    box.commit({"README.md": "A note.\n"})
    box.harness("check")
    assert runs.read_text() == "run\nrun\n"  # the base's result is init's
    box.commit({"answer": "41\n"})
    box.harness("check", expect=1)


def test_a_red_linter_inside_the_test_script_does_not_take_the_tests_with_it(box):
    gates, done = init(box, {"test": "eslint . && node --test"}, {"a.test.js": TEST % ("a", "true")})
    assert gates["tests"]["tests"].endswith('$PATH" && node --test') and "lint" not in gates
    assert "does not run `npm test`" in done.err and "There is no lint gate" in done.err


def test_an_install_that_fails_gives_way_to_another_and_says_so(box):
    manifest = {"scripts": {"test": "node --test"}, "dependencies": {"lib": "file:lib"}}
    files = {"lib/package.json": {"name": "lib", "version": "1.0.0"}, "a.test.js": TEST % ("a", "true")}
    box.commit({"package.json": manifest, "package-lock.json": {"lockfileVersion": 3, "packages": {}}, **files})
    done = box.harness("init", "--yes", env={"npm_config_offline": "true"})
    assert yaml.safe_load((box.root / CONFIG).read_text())["setup"] == "npm install --no-package-lock"
    assert "because `npm ci` fails" in done.err and "Not ready" not in done.err


def test_a_submodule_that_cannot_be_had_does_not_stop_the_rest(box):
    modules = '[submodule "data"]\n\tpath = data\n\turl = /no/such/repository\n'
    box.commit({"Makefile": "test:\n\tsh test.sh\n", "test.sh": "true\n", ".gitmodules": modules})
    (box.root / "data").mkdir()
    box.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},data")
    box.git("commit", "-qm", "Add a submodule")
    done = box.harness("init", "--yes")
    assert "fetches no submodules" in done.err and "Not ready" not in done.err
    assert "setup" not in yaml.safe_load((box.root / CONFIG).read_text())


def test_a_suite_that_expects_no_port_gets_none(box):
    tests = TEST % ("good", "true") + TEST % ("default port", "!process.env.PORT")
    gates, done = init(box, {"test": "node --test"}, {"a.test.js": tests})
    assert gates["tests"] == {"tests": "unset PORT && npm test"} and "Not ready" not in done.err


def test_a_test_script_that_cannot_run_whole_gives_way_to_its_runner(box):
    gates, done = init(box, {"test": "no-such-browser && node --test"}, {"a.test.js": TEST % ("a", "true")})
    assert gates["tests"]["tests"].endswith('$PATH" && node --test')
    assert "does not run `npm test`" in done.err


def test_a_part_of_the_test_script_that_names_no_test_does_not_stand_for_it(box):
    gates, done = init(box, {"test": "node build.js && no-such-runner"}, {"build.js": "", "a.test.js": ""})
    assert gates["tests"] == {"tests": "npm test"} and "Not ready" in done.err


def test_each_gate_goes_on_in_the_checkout_where_it_was_tried(box):
    logs = {name: box.folder / name for name in ("lint", "typecheck", "test")}
    init(box, {name: f"pwd >>{log}" for name, log in logs.items()}, {"a.test.js": ""})
    box.commit()
    box.git("switch", "-qc", "work")
    box.commit({"README.md": "A note.\n"})
    box.harness("check")
    places = [log.read_text().splitlines() for log in logs.values()]
    assert [len(each) for each in places] == [2, 2, 2]
    assert [len(set(each)) for each in places] == [1, 1, 1]


def test_harnesss_own_files_are_exempt_where_a_tool_enforces_the_editorconfig(box):
    _, done = init(box, {"style": "eclint check"}, {".editorconfig": "[*]\nindent_size = 4\n"})
    assert "[{.harness,.claude}/**]\nindent_style = unset" in (box.root / ".editorconfig").read_text()
    assert ".editorconfig" in done.out.partition("git add")[2]


@pytest.mark.parametrize("heading", ["Diff in ./lib.rs:12:", "--- lib.rs\n+++ lib.rs\t2025-01-01\n@@ -1 +1 @@"])
def test_a_formatter_that_is_left_out_is_quoted_by_its_files_and_not_by_its_diff(heading):
    finding = Finding(Severity.P0, "it exited 1", detail=f"{heading}\n" + "+    x,\n" * 20)
    note = remedies.check_left_out("format", "fmt --check", Report("format", findings=(finding,)))
    assert "It would rewrite lib.rs" in note and "x," not in note
