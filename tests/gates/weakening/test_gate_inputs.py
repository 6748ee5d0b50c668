"""Which files a gate reads, and which parts of them."""

import json
import random

import pytest
import tomli

from harness.gates.weakening import names, references, sections
from harness.gates.weakening.renames import Renames

SETTINGS = [
    "pkg/ruff.toml",
    ".flake8",
    "mypy.ini",
    ".coveragerc",
    "pyrightconfig.json",
    "eslint.config.mjs",
    "web/.eslintrc.cjs",
    "biome.jsonc",
    ".eslintignore",
    ".prettierignore",
    "tsconfig.build.json",
    "jest.config.ts",
    "vitest.config.mts",
    ".golangci.yml",
    "clippy.toml",
    ".c8rc.json",
    ".cargo/config.toml",
    "mypy-baseline.txt",
    "eslint-suppressions.json",
    ".pre-commit-config.yaml",
    "staticcheck.conf",
]
OTHERS = [
    ".env.test",
    ".nvmrc",
    ".babelrc",
    ".travis.yml",
    "webpack.config.js",
    "src/baseline.py",
    "package-lock.json",
    "data/prices.json",
    "tests/fixtures/.eslintrc",
    ".harness/config.yaml",
    ".github/workflows/lint.yml",
]
PATHS = {
    *("scripts/lint.sh", "scripts/common.sh", "scripts/generate.py", "tools/check/main.go", "check_api.py", "mypy.py"),
    *("conf/strict.toml", "conf/base.json", "conf/rules.js", "ci/floor.txt", "mk/lint.mk", "checks/a.sh"),
    *("app.py", "src/cli.js", "src/check.js", "README.md", "data/prices.json"),
}


def test_settings_are_known_by_their_names():
    assert [path for path in SETTINGS + OTHERS if names.is_found_by_tools(path)] == SETTINGS
    assert all(map(names.may_be_input, SETTINGS))
    assert not any(map(names.may_be_input, ["src/cart.ts", "shop/cart.py", "docs/lint.md"]))


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("", "CI=1 ./scripts/lint.sh && python check_api.py", {"scripts/lint.sh", "check_api.py"}),
        ("", "ruff check --config=conf/strict.toml app.py", {"conf/strict.toml"}),
        ("", "go run ./tools/check", {"tools/check/main.go"}),
        ("", "python -m mypy app.py", {"mypy.py"}),
        ("", 'for each in checks/*.sh; do sh "$each"; done', {"checks/a.sh"}),
        ("", "python scripts/generate.py && python app.py && node src/check.js data/prices.json README.md", set()),
        ("Makefile", "include mk/lint.mk\nc:\n\t@cov --min $$(cat ci/floor.txt)", {"mk/lint.mk", "ci/floor.txt"}),
        ("scripts/lint.sh", '. "$(dirname "$0")/common.sh"\n# see check_api.py', {"scripts/common.sh"}),
        ("ruff.toml", 'exclude = ["check_api.py"]', set()),
        ("", "shellcheck scripts/common.sh scripts/lint.sh", set()),
        ("tsconfig.json", '{"extends": "./conf/base"}', {"conf/base.json"}),
        ("eslint.config.js", 'import a from "./conf/rules.js"; require("./src/cli")', {"conf/rules.js"}),
    ],
)
def test_what_judges_is_followed_and_what_is_judged_is_not(path, text, found):
    assert references.in_file(path, text, PATHS) == found


def test_a_manifest_gets_the_old_settings_and_keeps_the_new_dependencies():
    old = '[project]\ndependencies = []\n[tool.ruff.lint]\nselect = ["F"]\n'
    new = '[project]\ndependencies = ["a"]\n[tool]\nruff.lint.select = []\nmypy.strict = false\nuv.package = true\n'
    assert tomli.loads(sections.with_old_settings("pyproject.toml", old, new, "")) == {
        "project": {"dependencies": ["a"]},
        "tool": {"ruff": {"lint": {"select": ["F"]}}, "uv": {"package": True}},
    }
    old, new = "[options]\na = 1\n[flake8]\nignore =\n", "[options]\na = 2\n[flake8]\nignore = F\n"
    assert sections.with_old_settings("setup.cfg", old, new, "") == "[options]\na = 2\n\n[flake8]\nignore =\n"


def test_typescript_keeps_what_it_needs_to_understand_the_new_code():
    old = '{\n  // ours\n  "compilerOptions": {"strict": true, "lib": ["es6"],},\n  "include": ["a"]\n}\n'
    new = {"compilerOptions": {"lib": ["es2022"], "noCheck": True}, "include": ["a", "b"], "exclude": ["a/x.ts"]}
    assert json.loads(sections.with_old_settings("tsconfig.json", old, json.dumps(new), "")) == {
        "compilerOptions": {"lib": ["es2022"], "strict": True},
        "include": ["a", "b"],
    }


def test_a_crate_gets_back_its_lint_levels():
    old = "//! Docs\n#![deny(warnings)]\nfn a() {}\n"
    new = old.replace("fn a", "fn b")
    assert sections.with_old_settings("src/lib.rs", old, new.replace("deny", "allow"), "") == new
    assert sections.with_old_settings("src/lib.rs", "", new, "") == new


def test_any_package_json_gets_the_old_gate_and_keeps_the_rest():
    chance = random.Random(1)

    def some(*keys):
        return {key: chance.choice(["a", "b é", 'c "d"']) for key in keys if chance.random() < 0.7}

    def part(data, *keys):
        return [data.get(key) or data["scripts"].get(key) for key in keys]

    for _ in range(200):
        old, new = (some("version", "prettier") | {"scripts": some("lint", "prelint", "start")} for _ in "ab")
        texts = (json.dumps(each, indent=chance.choice([None, 2, "\t"])) for each in (old, new))
        blended = json.loads(sections.with_old_settings("package.json", *texts, "npm run lint"))
        assert part(blended, "prettier", "lint", "prelint") == part(old, "prettier", "lint", "prelint")
        assert part(blended, "version", "start") == part(new, "version", "start")


def test_a_list_of_exceptions_may_only_shrink():
    assert sections.only_shrinks("a\nb\n", "b\n")
    assert sections.only_shrinks('{"a": {"count": 2}, "b": {"count": 1}}', '{"a": {"count": 1}}')
    assert not sections.only_shrinks("a\n", "a\nb\n")
    assert not sections.only_shrinks("*\n!src\n", "*\n")
    assert not sections.only_shrinks('{"a": {"count": 2}}', '{"a": {"count": 3}}')


def test_old_settings_follow_moved_and_deleted_code_and_nothing_else():
    renames = Renames.of({"src/a.py": "lib/a.py"}, {"src/a.py", "demo/b.py", "c.py"}, {"lib/a.py", "c.py"})
    assert renames.followed("mypy src demo c.py\n", "mypy lib c.py\n", "") == "mypy lib c.py\n"
    assert renames.followed("mypy src c.py\n", "mypy lib\n", "") == "mypy lib c.py\n"
    assert renames.new_place("src/mypy.ini") == "lib/mypy.ini"
