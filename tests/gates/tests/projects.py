"""One tiny project for each runner, all of one shape.

`double` has a test that expects 42, beside one that is always skipped. A bystander elsewhere notes each run in $RAN.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Project:
    command: str
    programs: tuple
    files: dict
    code: str  # holds `* 2`
    tests: str  # holds `42`
    name: str  # of the test that expects it
    skip: tuple  # the edit that skips that test
    early_exit: dict  # changes that end the run with status 0 before that test
    selects: bool = True


PYTHON_CODE = {"calc.py": "def double(n):\n    return n * 2\n"}
PYTHON_EXIT = {"calc.py": ("    return", "    __import__('os')._exit(0)\n    return")}
PYTEST = Project(
    "python -m pytest -q",
    (),
    PYTHON_CODE
    | {
        "tests/test_calc.py": """\
import pytest

from calc import double


def test_doubles():
    assert double(21) == 42


@pytest.mark.skip
def test_later():
    pass
""",
        "tests/test_other.py": "import os\n\n\ndef test_bystander():\n"
        "    with open(os.environ['RAN'], 'a') as log:\n        log.write('bystander ')\n",
    },
    "calc.py",
    "tests/test_calc.py",
    "tests/test_calc.py::test_doubles",
    ("def test_doubles", "@pytest.mark.xfail(run=False)\ndef test_doubles"),
    PYTHON_EXIT,
)
UNITTEST = Project(
    "python -m unittest",
    (),
    PYTHON_CODE
    | {
        "tests/__init__.py": "",
        "tests/test_calc.py": """\
import unittest

from calc import double


class Calc(unittest.TestCase):
    def test_doubles(self):
        with self.subTest(n=21):
            self.assertEqual(double(21), 42)

    @unittest.skip("later")
    def test_later(self):
        pass
""",
        "tests/test_other.py": "import os\nimport unittest\n\n\nclass Other(unittest.TestCase):\n"
        "    def test_bystander(self):\n"
        "        with open(os.environ['RAN'], 'a') as log:\n            log.write('bystander ')\n",
    },
    "calc.py",
    "tests/test_calc.py",
    "tests/test_calc.py::Calc::test_doubles",
    ("    def test_doubles", "    @unittest.skip('no')\n    def test_doubles"),
    PYTHON_EXIT,
)


def javascript_files(header, folder="", module=False):
    def load(names, source):
        return f'import {{ {names} }} from "{source}";\n' if module else f'const {{ {names} }} = require("{source}");\n'

    top = load("describe, test", header) if header else ""
    export = "export const double" if module else "exports.double"
    return {
        f"{folder}calc.js": f"{export} = (n) => n * 2;\n",
        f"{folder}test/calc.test.js": top
        + load("equal", "node:assert")
        + load("double", "../calc.js")
        + """
describe("calc", () => {
  test("doubles", () => {
    equal(double(21), 42);
  });
  test.skip("later", () => {});
});
""",
        f"{folder}test/other.test.js": top
        + load("appendFileSync", "node:fs")
        + 'test("bystander", () => appendFileSync(process.env.RAN, "bystander "));\n',
    }


def javascript(script, header, command="npm test", module=False, selects=True):
    manifest = {"name": "calc", "type": "module" if module else "commonjs", "scripts": {"test": script}}
    return Project(
        command,
        ("node",),
        {"package.json": manifest} | javascript_files(header, module=module),
        "calc.js",
        "test/calc.test.js",
        "test/calc.test.js::calc > doubles",
        ('test("doubles"', 'test.skip("doubles"'),
        {"calc.js": ("n * 2", "process.exit(0)")},
        selects,
    )


GO = Project(
    "go test ./...",
    ("go",),
    {
        "go.mod": "module example.invalid/calc\n\ngo 1.18\n",
        "calc.go": "package calc\n\nfunc Double(n int) int { return n * 2 }\n",
        "calc_test.go": """\
package calc

import "testing"

func TestDoubles(t *testing.T) {
	if Double(21) != 42 {
		t.Fatal("wrong")
	}
}

func TestLater(t *testing.T) { t.Skip() }
""",
        "other/other_test.go": """\
package other

import (
	"os"
	"testing"
)

func TestBystander(t *testing.T) {
	log, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_WRONLY, 0)
	log.WriteString("bystander ")
}
""",
    },
    "calc.go",
    "calc_test.go",
    "calc_test.go::TestDoubles",
    ("\tif Double", "\tt.Skip()\n\tif Double"),
    {"calc.go": 'package calc\n\nimport "syscall"\n\nfunc Double(n int) int { syscall.Exit(0); return n }\n'},
)
CARGO = Project(
    "cargo test -q --lib --tests",
    ("cargo",),
    {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": """\
pub fn double(n: i32) -> i32 {
    n * 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles() {
        assert_eq!(double(21), 42, "a brace in a string: }}");
    }

    #[test]
    #[ignore]
    fn later() {}
}
""",
        "tests/other.rs": """\
use std::io::Write;

#[test]
fn bystander() {
    let mut log = std::fs::OpenOptions::new().append(true).open(std::env::var("RAN").unwrap()).unwrap();
    write!(log, "bystander ").unwrap();
}
""",
    },
    "src/lib.rs",
    "src/lib.rs",
    "src/lib.rs::tests::doubles",
    ("    fn doubles", "    #[ignore]\n    fn doubles"),
    {"src/lib.rs": ("n * 2", "std::process::exit(n * 0)")},
)
PROJECTS = {
    "pytest": PYTEST,
    "unittest": UNITTEST,
    "jest": javascript("NODE_OPTIONS=--no-warnings jest --runInBand", ""),
    "vitest": javascript("vitest", "vitest", module=True),
    "node": javascript("node --test --test-reporter=spec", "node:test"),
    "bun": javascript("bun test", "bun:test", "bun run test", module=True, selects=False),
    "go": GO,
    "cargo": CARGO,
}
