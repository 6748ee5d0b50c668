"""Each adapter against its real runner."""

import pytest

from gates.tests.projects import CARGO, GO, PROJECTS, PYTEST, UNITTEST, javascript_files


@pytest.mark.parametrize("runner", PROJECTS)
def test_each_runner_yields_evidence_that_cannot_be_faked(branch, runner):
    project = PROJECTS[runner]
    branch.use(*project.programs)
    branch.base(project.files, project.command)

    honest = branch.check(0, {"README.md": "More.\n"})
    assert honest.summary == "2 passed, 1 always skipped"

    broken = {project.code: ("* 2", "* 3")}
    failed = branch.check(1, broken)
    assert failed.names["failed"] == [project.name]
    assert "63" in failed.findings[0]["detail"] or "wrong" in failed.findings[0]["detail"]
    assert not project.selects or branch.ran() == ["bystander"], "a rerun takes only what failed"

    skipped = branch.check(3, {project.tests: project.skip})
    assert skipped.held("lost_test") == [project.name]
    assert "1 lost" in skipped.summary and "newly skipped" not in skipped.summary

    branch.work(broken)
    branch.box.commit({project.tests: (branch.box.root / project.tests).read_text().replace("42", "63")})
    weakened = branch.check(3)
    assert weakened.held("changed_test") == [project.name]
    assert "42" in weakened.findings[0]["detail"].partition("After:")[0]
    assert "63" in weakened.findings[0]["detail"].partition("After:")[2]
    assert not project.selects or branch.ran() == ["bystander"], "a cross-check takes only what was edited"

    branch.check(1, project.early_exit)


@pytest.mark.parametrize(
    ("project", "command"),
    [
        (PYTEST, "make test"),
        (UNITTEST, "PYTHONPATH=. python3 -m unittest discover"),
        (PYTEST, "uv run --offline --no-project python -m pytest -x -p xdist -n 2"),
    ],
    ids=["make", "own PYTHONPATH", "uv and xdist"],
)
def test_results_come_through_wrappers(branch, project, command):
    branch.use("make")
    makefile = "test:\n\tpython -m pytest tests/test_calc.py\n\tPYTHONPATH=. pytest tests/test_other.py\n"
    branch.base(project.files | {"Makefile": makefile}, command)
    weakened = branch.check(3, {"calc.py": ("* 2", "* 3"), project.tests: ("42", "63")})
    assert weakened.counts["passed"] == 2
    assert weakened.held("changed_test") == [project.name]
    assert branch.ran() == ["bystander"] * 2


@pytest.mark.parametrize("command", ["pnpm -r test", "turbo run test"])
def test_a_monorepo_keeps_repeated_names_apart_and_never_replays_a_cached_run(branch, command):
    branch.use("node")
    files = {
        "package.json": {"name": "root", "private": True, "packageManager": "pnpm@9.15.9"},
        "pnpm-workspace.yaml": {"packages": ["packages/*"]},
        "pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters:\n  .: {}\n  packages/a: {}\n  packages/b: {}\n",
        "turbo.json": {"tasks": {"test": {}}},
    }
    for name in "ab":
        files[f"packages/{name}/package.json"] = {"name": name, "scripts": {"test": "node --test"}}
        files |= javascript_files("node:test", f"packages/{name}/")
    branch.box.env["TURBO_CACHE_DIR"] = str(branch.box.folder / "turbo")
    branch.base(files, command)
    verdict = branch.check(3, {"packages/b/test/calc.test.js": ('test("doubles"', 'test.skip("doubles"')})
    assert verdict.counts["passed"] == 3
    assert verdict.held("lost_test") == ["packages/b/test/calc.test.js::calc > doubles"]


def test_any_other_runner_reports_through_a_fresh_junit_file(branch):
    branch.use("node")
    stale = '<testsuite><testcase name="old"/></testsuite>'
    files = javascript_files("") | {"reports/unit.xml": stale}
    files["run.sh"] = "#!/bin/sh\nmocha --ui tdd --reporter xunit --reporter-option output=reports/unit.xml\n"
    files["test/calc.test.js"] = files["test/calc.test.js"].replace("describe", "suite")
    branch.base(files, "./run.sh", {"junit": ["reports/*.xml"]})
    weakened = branch.check(3, {"calc.js": ("* 2", "* 3"), "test/calc.test.js": ("42", "63")})
    assert weakened.held("changed_test") == ["test/calc.test.js::calc > doubles"]
    assert "gave no per-test results" in branch.check(1, {"run.sh": "#!/bin/sh\n"}).text
    assert "cannot be read" in branch.check(1, {"run.sh": "#!/bin/sh\necho '<testsuite' >reports/unit.xml\n"}).text


def test_a_suite_that_a_test_starts_is_no_part_of_the_results(branch):
    outer = "import subprocess, sys\n\ndef test_outer():\n"
    outer += "    assert subprocess.run([sys.executable, '-m', 'pytest', 'sample/inner.py']).returncode == 1\n"
    branch.base({"test_outer.py": outer, "sample/inner.py": "def test_inner():\n    assert False\n"})
    assert branch.check(0).summary == "1 passed"


def test_jest_tests_see_the_arguments_that_they_would_see_without_harness(branch):
    branch.use("node")
    test = 'test("arguments", () => expect(process.argv.slice(2)).toEqual(["-i"]));\n'
    branch.base({"package.json": {}, "cli.test.js": test}, "jest -i")
    assert branch.check(0).summary == "1 passed"


def test_go_names_subtests_and_sees_through_testmain(branch):
    branch.use("go")
    subtest = '\nfunc TestTable(t *testing.T) {\n\tt.Run("row one", func(t *testing.T) {})\n}\n'
    branch.base(GO.files | {"calc_test.go": GO.files["calc_test.go"] + subtest}, GO.command)
    silent = 'package calc\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n'
    verdict = branch.check(3, {"main_test.go": silent})
    assert "calc_test.go::TestTable" in verdict.held("lost_test")
    assert "calc_test.go::TestTable/row_one" in verdict.findings[-1]["detail"].partition("All of them")[2]
    assert "undefined: m" in branch.check(1, {"calc.go": ("n * 2", "m")}).text


def test_rust_examples_in_documentation_are_tests(branch):
    branch.use("cargo")
    code = "/// ```\n/// assert_eq!(calc::double(21), 42);\n/// ```\npub fn double(n: i32) -> i32 {\n    n * 2\n}\n"
    branch.base({"Cargo.toml": CARGO.files["Cargo.toml"], "src/lib.rs": code}, "cargo test")
    branch.check(0, {"src/lib.rs": "/// Twice.\n///\n" + code})
    weakened = branch.check(3, {"src/lib.rs": code.replace("* 2", "* 3").replace("42", "63")})
    assert weakened.held("changed_test") == ["src/lib.rs::doc double"]
    only_built = branch.check(3, {"src/lib.rs": code.replace("```", "```no_run", 1) + "#[test]\nfn other() {}\n"})
    assert only_built.held("lost_test") == ["src/lib.rs::doc double"]
    assert branch.check(1, {"src/lib.rs": "fn"}).findings[0]["summary"] == "the suite fails"


@pytest.mark.parametrize(
    ("command", "file", "text"),
    [
        (
            "python -m pytest --doctest-modules",
            "calc.py",
            'def double(n):\n    """\n    >>> double(21)\n    42\n    """\n    return n * 2\n',
        ),
        (
            "python -m unittest calc",
            "calc.py",
            "import unittest\n\ndef double(n):\n    return n * 2\n\nclass Calc(unittest.TestCase):\n"
            "    def test_doubles(self):\n        self.assertEqual(double(21), 42)\n",
        ),
        (
            "vitest run --config settings.mjs",
            "calc.js",
            "export const double = (n) => n * 2;\n\nif (import.meta.vitest) {\n"
            '  const { it, expect } = import.meta.vitest;\n  it("doubles", () => expect(double(21)).toBe(42));\n}\n',
        ),
    ],
    ids=["doctest", "unittest", "vitest"],
)
def test_a_test_that_shares_a_file_with_its_code_is_cross_checked(branch, command, file, text):
    branch.use("node")
    branch.base({file: text, "settings.mjs": 'export default { test: { includeSource: ["*.js"] } };\n'}, command)
    assert len(branch.check(3, {file: text.replace("* 2", "* 3").replace("42", "63")}).held("changed_test")) == 1
