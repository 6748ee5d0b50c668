"""A gate is never off by a slip, a missing tests gate is said, and an old fault that moves is still old."""

import json

import pytest

from harness.config.validating import validated
from harness.gates.command import _Failure
from harness.system.errors import BadInput
from harness.system.globs import matching

NO_BAD = "! git grep -n BAD -- '*.py' '*.ts'"


def config(pattern):
    return json.dumps({"version": 1, "gates": {"lint": {"run": "true", "paths": [pattern]}}}).encode()


@pytest.mark.parametrize(
    "pattern",
    [
        *("src/**, tests/**", "*.js,*.ts", "src/** tests/**", "src/ tests/", "src\\**", "src\\lib", "../src/**", "."),
        *("#src", "src/**/*.@(js|ts)", "^src/.*\\.py$", "(src|lib)/**", "src//**", "*.{ts}", " src/**", "~/shop/**"),
    ],
)
def test_a_pattern_that_can_match_nothing_is_refused(pattern):
    with pytest.raises(BadInput, match=r"gates\.lint\.paths: .* would match no file"):
        validated(config(pattern), "config.yaml")


@pytest.mark.parametrize(
    ("pattern", "file"),
    [
        ("app/[id]/**", "app/[id]/page.ts"),
        ("app/[post-id]/**", "app/[post-id]/page.ts"),
        ("app/[[...slug]]/**", "app/[[...slug]]/page.ts"),
        ("app/\\[id\\]/**", "app/[id]/page.ts"),
        ("app/(shop)/@modal/**", "app/(shop)/@modal/page.ts"),
        ("*.[ch]", "src/a.h"),
        ("./My Docs/**", "My Docs/a.md"),
        ("routes/$id.tsx", "routes/$id.tsx"),
    ],
)
def test_an_unusual_name_is_matched(pattern, file):
    validated(config(pattern), "config.yaml")
    assert matching([pattern], [file, "other.txt"]) == [file]
    assert matching(["**", f"!{pattern}"], [file, "other.txt"]) == ["other.txt"]


def test_a_gate_is_not_skipped_by_a_slip_in_its_paths(box):
    paths = {"others": ["!docs/**"], "case": ["Web/**"], "typo": ["*.md", "web/scr/**"], "depth": ["src/**"]}
    paths["ahead"] = ["mobile/**"]
    box.opt_in({"web/src/a.ts": ""}, gates={name: {"run": NO_BAD, "paths": each} for name, each in paths.items()})
    box.git("switch", "-qc", "work")
    box.commit({"web/src/a.ts": "BAD\n"})
    gates = {gate["gate"]: gate for gate in box.harness("check", "--json", expect=1).json["gates"]}
    assert [gates[name]["status"] for name in paths] == ["failed", "error", "error", "error", "skipped"]
    assert "'web/scr/**' matches no file, and 'web/src/**' does" in gates["typo"]["summary"]
    assert "no tests gate" in gates["test results"]["summary"]


def test_check_does_not_pass_a_project_whose_tests_nothing_runs(box):
    box.opt_in({"test/test_add.rb": ""})
    assert "Nothing runs tests such as test/test_add.rb" in box.harness("check", expect=2).out


@pytest.mark.parametrize(
    "output",
    [
        "lib.py:{n}:5: F821 undefined name 'x'",
        "F821 x\n --> lib.py:{n}:5\n{n} | x\n  | ^\n{m} | # line {m}\nhelp:\n{n}  + x = 1",
        "lib.py:{n}: error: x  [name-defined]\nFound 1 error in 1 file (checked {m} source files)",
        "src/a.ts({n},5): error TS2304: Cannot find name 'x'.",
        "src/a.js\n  {n}:5  error  'x' is not defined  no-undef",
        'File "lib.py", line {n}\nSyntaxError: x',
        "Would reformat: x.py\n1 file would be reformatted, {m} files already formatted",
        "[ERROR] A.java:[{n},5] cannot find symbol x",
    ],
)
def test_a_fault_that_moved_is_the_same_fault(output):
    def symptoms(text, line):
        return _Failure("exited 1", text.format(n=line, m=line + 1), False).symptoms

    assert symptoms(output, 9) == symptoms(output, 120)
    assert symptoms(output, 9) != symptoms(output.replace("x", "y"), 9)
    assert symptoms(output, 9) != symptoms(f"{output}\n{output}", 9)


def test_work_is_not_blamed_for_an_old_fault_that_it_moves(box):
    code = "one\ntwo\nthree\nfour\nBAD\n"
    box.opt_in({"lib.py": code}, gates={"lint": {"run": NO_BAD}})
    box.git("switch", "-qc", "work")
    box.commit({"lib.py": None, "src/lib.py": f"# Why.\n{code}"})
    assert "it fails the same way without this work" in box.harness("check", expect=2).out
