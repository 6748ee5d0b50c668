"""The config that `init` writes runs green with each stack's real tools, and red once the code is broken."""

import os
import shutil
from pathlib import Path

import pytest

from support import tools

CONFIG = ".harness/config.yaml"
NODE_TEST = "const {test} = require('node:test');\ntest('%s', () => require('assert').equal(require('%s'), 42));\n"
GO_TEST = (
    'package %s\n\nimport "testing"\n\nfunc TestAnswer(t *testing.T) {\n\tif Answer != 42 {\n\t\tt.Fail()\n\t}\n}\n'
)
RUST_TEST = "\n#[test]\nfn is_right() {\n    assert_eq!(ANSWER + 1, 43);\n}\n"


def crate(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'


def package(name, **more):
    return {"name": name, "version": "1.0.0", "scripts": {"test": "node --test"}, **more}


# In each, the first file holds the answer.
PROJECTS = {
    "pytest": {
        "src/app/__init__.py": "ANSWER = 42\n",
        "pyproject.toml": '[project]\nname = "app"\n[tool.ruff.format]\n[tool.mypy]\n',
        "tests/test_app.py": "import app\n\n\ndef test_answer():\n    assert app.ANSWER == 42\n",
    },
    "unittest": {
        "app.py": "N = 42\n",
        "tests/test_app.py": "import unittest, app\nclass T(unittest.TestCase):\n def test(s): assert app.N == 42\n",
    },
    "node": {
        "app.js": "module.exports = 42;\n",
        "package.json": package("app"),
        "a.test.js": NODE_TEST % ("a", "./app"),
    },
    "go": {
        "app.go": "package app\n\nconst Answer = 42\n",
        "go.mod": "module app\n\ngo 1.19\n",
        "app_test.go": GO_TEST % "app",
    },
    "rust": {"src/lib.rs": "pub const ANSWER: u8 = 42;\n" + RUST_TEST, "Cargo.toml": crate("app")},
}
# In each, app depends on lib, and other on neither.
MONOREPOS = {
    "npm": {
        "packages/lib/index.js": "module.exports = 42;\n",
        "package.json": {"private": True, "workspaces": ["packages/*"]},
        "packages/lib/package.json": package("@x/lib"),
        "packages/lib/a.test.js": NODE_TEST % ("lib", "./"),
        "packages/app/package.json": package("@x/app", dependencies={"@x/lib": "*"}),
        "packages/app/a.test.js": NODE_TEST % ("app", "@x/lib"),
        "packages/other/package.json": package("other"),
        "packages/other/index.js": "module.exports = 42;\n",
        "packages/other/a.test.js": NODE_TEST % ("other", "./"),
    },
    "cargo": {
        "crates/lib/src/lib.rs": "pub const ANSWER: u8 = 42;\n" + RUST_TEST,
        "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n[workspace.dependencies]\nx = {path = "crates/lib"}\n',
        "crates/lib/Cargo.toml": crate("x"),
        "crates/app/Cargo.toml": crate("app", "[dependencies]\nx.workspace = true\n"),
        "crates/app/src/lib.rs": "pub use x::ANSWER;\n" + RUST_TEST,
        "crates/other/Cargo.toml": crate("other"),
        "crates/other/src/lib.rs": "pub const ANSWER: u8 = 42;\n" + RUST_TEST,
    },
    "go and python": {
        "lib/a.go": "package lib\n\nconst Answer = 42\n",
        "lib/go.mod": "module x/lib\n",
        "lib/a_test.go": GO_TEST % "lib",
        "app/go.mod": "module x/app\n\nrequire x/lib v0.0.0\n\nreplace x/lib => ../lib\n",
        "app/a.go": 'package app\n\nimport "x/lib"\n\nconst Answer = lib.Answer\n',
        "app/a_test.go": GO_TEST % "app",
        "other/pyproject.toml": "",
        "other/test_a.py": "def test_a(): pass\n",
    },
}


@pytest.fixture
def stacks(box):
    """The box, with Go and Rust. Go's compiled standard library is kept from one test to the next."""
    found = [tools.system("go", "golang-go"), tools.system("cargo"), shutil.which("node")]
    box.env["PATH"] += "".join(f":{Path(program).parent}" for program in found)
    box.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    box.env |= {"GOCACHE": str(tools.TOOLS / "go-build"), "npm_config_offline": "true"}
    return box


def opt_in(box, files):
    box.commit(files)
    box.harness("init", "--yes")


def break_answer(box, files):
    name, content = next(iter(files.items()))
    box.git("switch", "-qc", "work")
    box.commit({name: content.replace("42", "41", 1)})


def statuses(box, *options, expect=0):
    gates = box.harness("check", "--json", *options, expect=expect).json["gates"]
    return {each["gate"]: each["status"] for each in gates if " " not in each["gate"]}


@pytest.mark.parametrize("stack", PROJECTS)
def test_the_config_runs_green_and_catches_a_broken_change(stacks, stack):
    opt_in(stacks, PROJECTS[stack])
    tried = statuses(stacks, "--config", CONFIG)
    checks = {"pytest": {"format", "lint", "types"}, "go": {"format", "lint"}}.get(stack, set())
    assert set(tried.values()) == {"passed"}
    assert tried.keys() >= {"tests", *checks}
    stacks.commit()
    break_answer(stacks, PROJECTS[stack])
    assert statuses(stacks, expect=1)["tests"] == "failed"


@pytest.mark.parametrize("kind", MONOREPOS)
def test_a_change_runs_its_packages_tests_and_its_dependents(stacks, kind):
    opt_in(stacks, MONOREPOS[kind])
    stacks.commit()
    break_answer(stacks, MONOREPOS[kind])
    found = statuses(stacks, expect=1)
    assert [found[f"tests:{name}"] for name in ("lib", "app", "other")] == ["failed", "failed", "skipped"]
    assert found.get("tests", "skipped") == "skipped"


def test_a_package_added_after_init_is_tested_too(stacks):
    opt_in(stacks, MONOREPOS["npm"])
    stacks.commit()
    stacks.git("switch", "-qc", "work")
    new = {"package.json": package("new"), "index.js": "module.exports = 0;\n", "a.test.js": NODE_TEST % ("new", "./")}
    stacks.commit({f"packages/new/{name}": content for name, content in new.items()})
    assert statuses(stacks, expect=1)["tests"] == "failed"


def test_doctor_notices_a_dependency_that_a_gates_paths_lack(stacks):
    opt_in(stacks, MONOREPOS["npm"])
    stacks.commit({"packages/other/package.json": package("other", dependencies={"@x/lib": "*"})})
    assert "gate tests:other: Its package now depends on more. Add to its `paths`: packages/lib/**" in (
        stacks.harness("doctor").out
    )


def test_python_dependencies_are_installed_into_the_workspace(box):
    # The registry settings are needed, since this installs a real package.
    box.env = tools.installer_env() | {name: box.env[name] for name in ("PATH", "HARNESS_CACHE", "HARNESS_CLAUDE")}
    box.env |= {f"GIT_{who}_{key}": "dev" for who in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    test = "import sys, six\n\ndef test_own():\n    assert six.__file__.startswith(sys.path[0] + '/.venv/')\n"
    opt_in(box, {"requirements.txt": "six==1.16.0\n", "test_own.py": test})
    assert statuses(box, "--config", CONFIG) == {"tests": "passed"}
