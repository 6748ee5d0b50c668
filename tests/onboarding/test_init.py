"""What `harness init` writes, and what it leaves alone."""

import json

import pytest
import yaml

CONFIG, SETTINGS = ".harness/config.yaml", ".claude/settings.json"
NODE = {"package.json": {"name": "app", "scripts": {"test": "node --test"}}}


def init(box, files):
    box.write(files)
    done = box.harness("init", "--yes")
    return yaml.safe_load((box.root / CONFIG).read_text()), done


def proposed(box, files):
    """The config before anything is tried."""
    box.write(files)
    return yaml.safe_load(box.harness("init", expect=3).out)


def contents(box):
    return {path: path.read_bytes() for path in box.root.rglob("*") if path.is_file() and ".git" not in path.parts}


def test_it_commits_nothing_and_the_command_that_it_prints_opts_in(box):
    first = box.commit(NODE | {"sub/a": ""})
    done = box.harness("init", "--yes", cwd=box.root / "sub")
    assert box.git("rev-parse", "HEAD") == first
    assert box.run(["sh", "-c", done.out.splitlines()[-1]], cwd=box.root / "sub").status == 0
    box.write({".claude/worktrees/agent-1/file": ""})
    assert box.git("status", "--porcelain") == ""
    assert "correctness  agent: reviewer-correctness" in box.harness("graph").out


def test_a_second_run_changes_nothing_and_a_changed_config_needs_no_new_rule(box):
    config, _ = init(box, NODE)
    before = contents(box)
    assert "Nothing to change" in box.harness("init", "--yes").out
    assert contents(box) == before
    config["gates"]["spell"] = {"run": "codespell src"}
    assert init(box, {CONFIG: config})[0] == config
    assert (box.root / SETTINGS).read_bytes() == before[box.root / SETTINGS]


def test_existing_settings_and_ignores_are_kept_as_their_editor_saved_them(box):
    mine = {"env": {"NAME": "Zoë"}, "permissions": {"allow": ["Bash(ls)"], "deny": ["Read(.env)"]}}
    saved = "\ufeff" + json.dumps(mine, indent="\t").replace("\n", "\r\n")
    init(box, NODE | {SETTINGS: saved, ".gitignore": "node_modules\r\ndist"})
    text = (box.root / SETTINGS).read_bytes().decode()
    merged = json.loads(text)
    assert merged["permissions"]["allow"][:2] == ["Bash(ls)", "Bash(harness *)"]
    assert (merged["env"], merged["permissions"]["deny"]) == (mine["env"], ["Read(.env)"])
    assert text.startswith('{\r\n\t"env"')
    assert (box.root / ".gitignore").read_bytes() == b"node_modules\r\ndist\r\n.claude/worktrees/\r\n"


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        (SETTINGS, '{"a": 1,}', "line 1"),
        (SETTINGS, '{"permissions": []}', "permissions"),
        ("package.json", "[]", "keys and values"),
        ("pyproject.toml", "\n[project\n", "line 2"),
        (CONFIG, "version: 1\ngate: {}\n", "gate"),
    ],
)
def test_a_broken_file_is_named_and_nothing_is_written(box, name, content, place):
    box.write({name: content})
    before = contents(box)
    done = box.harness("init", "--yes", expect=2)
    assert name in done.err
    assert place in done.err
    assert contents(box) == before


def test_without_yes_it_only_shows_the_config(box):
    box.write(NODE)
    assert "tests: npm test" in box.harness("init", expect=3).out
    assert not (box.root / ".harness").exists()


def test_it_protects_the_default_branch_and_not_the_current_one(box):
    box.commit(NODE)
    box.git("branch", "-m", "master")
    box.git("switch", "-qc", "feature")
    assert init(box, {})[0]["branch"] == "master"


def test_it_proposes_the_checks_that_the_project_has_and_none_that_rewrite_files(box):
    scripts = {"test": "vitest", "format": "prettier --write .", "lint": "eslint --fix .", "deploy": "ship"}
    manifest = {"scripts": scripts, "devDependencies": dict.fromkeys(("prettier", "eslint", "typescript"), "*")}
    files = dict.fromkeys(("pnpm-lock.yaml", ".prettierrc", "eslint.config.js", "tsconfig.json"), "")
    box.write({".github/workflows/ci.yml": "", "../bin/actionlint": "#!/bin/sh\n"})
    box.env["PATH"] += f":{box.folder}/bin"
    config = proposed(box, files | {"package.json": manifest})
    assert config["setup"] == "pnpm install --frozen-lockfile"
    assert {name: next(iter(gate.values())) for name, gate in config["gates"].items()} == {
        "format": "pnpm exec prettier --check .",
        "lint": "pnpm exec eslint .",
        "types": "pnpm exec tsc --noEmit",
        "tests": "pnpm test",
        "workflows": "actionlint",
        **{name: f"reviewer-{name}" for name in ("security", "correctness", "build")},
    }
    assert "pnpm run *" not in config["allow"]


def test_prettier_is_kept_off_the_files_that_it_writes(box):
    init(box, {"package.json": NODE["package.json"] | {"prettier": {}}})
    assert ".harness/" in (box.root / ".prettierignore").read_text()


def test_clippy_denies_warnings_where_the_workflow_does(box):
    workflow = "env: {RUSTFLAGS: -Dwarnings}\njobs:\n  lint: {steps: [{run: cargo clippy}]}\n"
    config = proposed(box, {"Cargo.toml": '[package]\nname = "a"\n', ".github/workflows/ci.yml": workflow})
    assert config["gates"]["lint"]["run"] == "cargo clippy -- -D warnings"


def test_no_workspace_is_given_a_database_of_the_users(box):
    env = [
        "DATABASE_URL=postgresql+psycopg://app:pw4321x@${HOST}/app_dev",
        "HOST=localhost",
        "HOSTED=postgres://app:pw4321x@db.acme.invalid/app",
        "REDIS_URL=redis://localhost",
        "DB_NAME=shop",
        "CACHE=sqlite:////home/dev/cache.db",
        "RELATIVE=sqlite:///cache.db",
    ]
    config, done = init(box, NODE | {".gitignore": ".env*\n", ".env": "\n".join(env), ".env.production": "A=1"})
    assert (config["copy"], config["databases"]) == ([".env"], ["DATABASE_URL"])
    assert config["env"] == {
        "HOSTED": "",
        "REDIS_URL": "",
        "DB_NAME": "shop_$HARNESS_WORKSPACE",
        "CACHE": "sqlite:///$PWD/cache.db",
    }
    assert "pw4321x" not in done.text + (box.root / CONFIG).read_text()


def test_tests_take_turns_at_a_database_that_no_variable_names(box):
    config, done = init(box, NODE | {"compose.yaml": {"services": {"db": {"image": "postgres:16"}}}})
    assert config["gates"]["tests"]["lock"] == "database"
    assert "take turns" in done.err


def test_every_run_offers_to_commit_all_of_the_set_up_that_is_uncommitted(box):
    box.commit(NODE)
    config, _ = init(box, {})
    config["gates"]["spell"] = {"run": "codespell src"}
    _, second = init(box, {CONFIG: config, ".harness/kb/overview.md": "It is an app.\n"})
    command = second.out.splitlines()[-1]
    assert box.harness("init", "--yes").out.splitlines()[-1] == command
    assert box.run(["sh", "-c", command]).status == 0
    assert box.git("status", "--porcelain") == ""
    assert "git add" not in box.harness("init", "--yes").out


def test_what_workspaces_would_share_through_a_copied_file_is_named_without_its_value(box):
    settings = "DEBUG=true\nPAY=acct_1x\nSEARCH=http://search.internal:9200\nJOBS=amqp://mq.internal\n"
    config, done = init(box, NODE | {".gitignore": ".env\n", ".env": settings})
    assert (config["copy"], config["env"]) == ([".env"], {"JOBS": ""})
    assert "from .env unchanged: SEARCH, PAY." in done.err
    assert "internal" not in done.text and "acct" not in done.text


@pytest.mark.parametrize(
    ("scripts", "files", "ending"),
    [
        ({}, [], "tsc -b"),
        ({"typecheck": "vue-tsc --noEmit"}, [], "vue-tsc -b"),
        ({"typecheck": "tsc -b"}, [], "run typecheck"),
        ({}, ["a.ts"], "tsc --noEmit"),
    ],
)
def test_a_tsconfig_that_only_lists_references_is_checked_by_building_them(box, scripts, files, ending):
    manifest = {"scripts": scripts, "devDependencies": {"typescript": "5"}}
    config = proposed(box, {"package.json": manifest, "tsconfig.json": {"files": files, "references": [{"path": "a"}]}})
    assert config["gates"]["types"]["run"].endswith(ending)


ON, OFF = {"harness@harness": True}, {"harness@harness": False}
GITHUB = {"source": "github", "repo": "team/harness"}


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        (None, {}, {}),
        ({"source": "directory", "path": "/mine"}, {}, {"enabledPlugins": ON}),
        (GITHUB, {}, {"enabledPlugins": ON, "extraKnownMarketplaces": {"harness": {"source": GITHUB}}}),
        (GITHUB, {"enabledPlugins": {"a@b": True} | OFF}, {"enabledPlugins": {"a@b": True} | OFF}),
    ],
    ids=["no marketplace", "a folder", "github", "switched off"],
)
def test_it_enables_the_installed_plugin_for_the_team(box, source, before, after):
    known = box.home / ".claude/plugins/known_marketplaces.json"
    known.parent.mkdir(parents=True, exist_ok=True)
    known.write_text(json.dumps({"harness": {"source": source}} if source else {}))
    init(box, {SETTINGS: before} if before else {})
    written = json.loads((box.root / SETTINGS).read_text())
    assert "Bash(harness *)" in written.pop("permissions")["allow"]
    assert written == after


def test_a_crate_may_be_reformatted_only_through_its_format_gate(box):
    config = proposed(box, {"Cargo.toml": '[package]\nname = "app"\n', "src/lib.rs": ""})
    assert config["gates"]["format"]["run"].startswith("cargo fmt")
    assert not [command for command in config["allow"] if "fmt" in command]
