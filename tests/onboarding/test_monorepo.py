"""A pnpm monorepo on a real PostgreSQL, from `init` to a finished mission."""

import json
import sys

import pytest
import yaml

from support import postgres, tools

CONFIG = ".harness/config.yaml"
PACKAGES = ("orders", "users", "stock", "mail")
# It reads .env itself and prefers that to the environment, as some loaders do.
DB = """\
const {execFileSync} = require('node:child_process'), fs = require('node:fs');
const url = /^DATABASE_URL='?([^?'\\n]*)/m.exec(fs.readFileSync(`${__dirname}/../../.env`, 'utf8'))[1];
exports.sql = (text) => execFileSync('psql', ['-XAtq', '-v', 'ON_ERROR_STOP=1', url], {input: text}).toString().trim();
if (require.main === module) {
  const folder = `${__dirname}/../../migrations`;
  exports.sql(fs.readdirSync(folder).sort().map((name) => fs.readFileSync(`${folder}/${name}`)).join(''));
}
"""
TEST = """\
const {sql} = require('db');
require('node:test').test('%s', () => require('node:assert').equal(sql('%s'), '%s'));
"""
# Each worker migrates, then waits until all four have, so the four databases are in use at the same time.
WORKER = f"""\
import json, os, pathlib, subprocess, sys, time
task, seen = os.environ["HARNESS_TASK"], pathlib.Path(sys.argv[1])
def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
def sql(text):
    return run("psql", "-XAtq", os.environ["DATABASE_URL"].partition("?")[0], "-c", text)
pathlib.Path(f"migrations/2-{{task}}.sql").write_text(f"CREATE TABLE {{task}} AS SELECT 7 AS n;")
pathlib.Path(f"packages/{{task}}/new.test.js").write_text({TEST!r} % ("has its table", f"SELECT n FROM {{task}}", 7))
run("pnpm", "run", "migrate")
(seen / task).touch()
while len(list(seen.iterdir())) < 4:
    time.sleep(0.1)
run("pnpm", "--filter", task, "test")
tables = sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
(seen / task).write_text(json.dumps([*sql("SELECT current_database()"), *tables]))
run("git", "add", "-A")
run("git", "commit", "-m", f"Add the {{task}} table")
"""


@pytest.fixture
def server():
    with postgres.server() as running:
        running.sql("CREATE DATABASE shop_dev")
        running.sql("CREATE TABLE accounts AS SELECT 'precious' AS name", "shop_dev")
        yield running


def monorepo(url):
    files = {
        ".gitignore": ".env\n",
        ".env": f"DATABASE_URL={url}?schema=public\n",
        "package.json": {"private": True, "scripts": {"migrate": "node packages/db", "test": "pnpm -r test"}},
        "pnpm-workspace.yaml": {"packages": ["packages/*"]},
        "migrations/1.sql": "DROP TABLE IF EXISTS accounts; CREATE TABLE accounts (name text);",
        "packages/db/package.json": {"name": "db"},
        "packages/db/index.js": DB,
    }
    for name in PACKAGES:
        manifest = {"name": name, "scripts": {"test": "node --test"}, "dependencies": {"db": "workspace:*"}}
        files[f"packages/{name}/package.json"] = manifest
        files[f"packages/{name}/old.test.js"] = TEST % ("starts empty", "SELECT count(*) FROM accounts", 0)
    return files


def test_four_parallel_tasks_each_migrate_and_test_in_a_database_of_their_own(box, server):
    box.env |= {"PATH": f"{tools.npm('pnpm')}/.bin:{box.env['PATH']}", "npm_config_offline": "true"}
    box.write(monorepo(server.url("shop_dev")))
    assert box.run(["pnpm", "install"]).status == 0
    box.harness("init", "--yes")

    (seen := box.folder / "seen").mkdir()
    box.write({"../worker.py": WORKER})
    config = yaml.safe_load((box.root / CONFIG).read_text())
    config["approvals"] = {"plan": "auto"}
    config["roles"] = {"worker": {"command": f"{sys.executable} {box.folder}/worker.py {seen}", "timeout": 200}}
    for name in ("security", "correctness", "build"):
        config["roles"][f"reviewer-{name}"] = {"command": "echo '{verdict: approve, confidence: high, findings: []}'"}
    tasks = [{"id": name, "title": f"Add the {name} table"} for name in PACKAGES]
    box.commit({CONFIG: config, "../plan.yaml": {"title": "Tables", "tasks": tasks}})
    box.harness("plan", box.folder / "plan.yaml")
    done = box.harness("run")

    assert [(task["state"], task["attempts"]) for task in box.harness("status", "--json").json["tasks"]] == [
        ("merged", 1)
    ] * 4
    found = {name: json.loads((seen / name).read_text()) for name in PACKAGES}
    assert len({database for database, *_ in found.values()} - {"shop_dev"}) == 4
    assert all(tables == ["accounts", name] for name, (_, *tables) in found.items())
    assert len(list((box.root / "migrations").iterdir())) == 5
    assert server.databases() == ["shop_dev"]
    assert server.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'", "shop_dev") == ["accounts"]
    assert server.sql("SELECT name FROM accounts", "shop_dev") == ["precious"]
    assert "up-4-tests" not in done.text + box.git("log", "-p", "--all")
    assert box.git("status", "--porcelain") == ""


def test_a_server_that_refuses_is_a_set_up_error_that_shows_no_password(box, server):
    url = server.url("shop_dev").replace("made", "wrong")
    box.opt_in(databases=["DATABASE_URL"], gates={"lint": {"run": "true"}})
    done = box.harness("check", env={"DATABASE_URL": url}, expect=2)
    assert "cannot have its own database for DATABASE_URL" in done.out
    assert "password authentication failed" in done.out
    assert "up-4-tests" not in done.text
