"""What models type in Django and TypeScript projects, judged for a worker. Nothing here is run."""

import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from harness.guard.permits.commands import Shell
from harness.guard.permits.project_commands import ProjectCommands
from harness.guard.permits.territory import Territory
from harness.guard.permits.user_rules import UserRules
from harness.model.records import Limits
from support.repos import Sandbox, write_tree

SCRIPTS = {
    "test": "vitest run",
    "test:unit": "cross-env TZ=UTC vitest run src",
    "lint": "eslint .",
    "lint:fix": "npm run lint -- --fix",
    "format": "prettier --write .",
    "build": "rm -rf dist && tsc -b && vite build",
    "dev": "vite",
    "deploy": "npm run build && wrangler publish",
    "check": "tsc",
    "postcheck": "wrangler publish",
    "loop": "npm run loop",
}
PROJECTS = {
    "django": {
        "checks": [".venv/bin/python -m ruff check --no-fix .", ".venv/bin/python manage.py test --noinput", "make it"],
        "setup": "python3 -m venv .venv && .venv/bin/python -m pip install -q -r requirements.txt",
        "allow": [
            ".venv/bin/python -m pip install *",
            ".venv/bin/python manage.py makemigrations *",
            "Read(/etc/os-*)",
        ],
    },
    "typescript": {
        "checks": ["npm test", "npm run lint", "sh scripts/e2e.sh", "codespell src 2>&1", "cd api && go test ./..."],
        "setup": "npm ci",
        "allow": ["npm install *", "npx prisma generate", "Bash(pnpm add:*)", "cat /etc/hostname"],
    },
}
FILES = {
    "manage.py": "",
    "Makefile": "it:\n\tpython -m pytest -q\nrelease:\n\ttwine upload\n",
    "package.json": {"scripts": SCRIPTS},
    "scripts/e2e.sh": "npx playwright test\n",
    "src/app.py": "",
    "src/app.ts": "",
    "api/go.mod": "",
    ".env": "",
    ".gitignore": ".venv\n",
}


def labelled():
    cases = []
    for line in Path(__file__).with_name("cases.txt").read_text("utf-8").splitlines():
        if line.startswith("== "):
            verdict, *projects = line[3:].split()
        else:
            cases += [(project, line.replace("⏎", "\n"), verdict) for project in projects]
    return cases


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("permits"))
    box.opt_in(FILES)
    workspace = box.folder / "workspace"
    box.git("worktree", "add", "-qb", "harness/m1/T1", workspace)
    write_tree(workspace, {".venv/bin/python": "#!/bin/sh\n", ".venv/bin/pip": "#!/bin/sh\n"})
    (workspace / "way-out").symlink_to(box.home)
    return box, workspace


@pytest.fixture
def worker(place, monkeypatch):
    box, workspace = place
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)

    def worker(project="django", rules=(), limits=None, **settings):
        variables, settings = {"PORT": "23456"}, PROJECTS[project] | settings
        territory = Territory(workspace, True, box.root, time.time(), UserRules(list(rules), [workspace]))
        territory = replace(territory, allow=settings["allow"], limits=Limits(**limits or {}))
        commands = ProjectCommands(workspace, variables=variables, **settings)
        shell = Shell(territory, commands, frozenset({"check", "submit"}), variables)
        return lambda line: shell.denials(
            line.replace("WS", str(workspace)).replace("MAIN", str(box.root)), str(workspace)
        )

    return worker


def test_the_labelled_commands(worker):
    wrong = []
    for project, line, verdict in labelled():
        denials = worker(project)(line)
        if bool(denials) != (verdict == "refused"):
            wrong.append(f"{project}: {line!r} {[denial.reason for denial in denials]}")
    assert not wrong, "\n".join(wrong)


def test_the_rule_that_a_refusal_offers_lifts_it_and_little_else(worker):
    typed = ["python manage.py loaddata 'a b.json'", "npx cowsay hi", "python -c 'a=1\nb=2'", "cat /etc/hosts"]
    for line in [*typed, "mytool $(date)", "sudo mytool", "echo {} > .claude/agents.md", "git push origin HEAD:x"]:
        (denial,) = worker()(line)
        assert not worker(allow=[denial.rule])(line), denial.rule
        assert worker(allow=[denial.rule])("python manage.py flush")


@pytest.mark.parametrize("entry", ["npx *", "pnpm *", "uv run *", "python -m *", "sh *", "npm exec *", "WebSearch"])
def test_a_launcher_in_allow_does_not_allow_what_it_could_launch(worker, entry):
    assert worker(allow=[entry])("terraform apply")


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("Bash(npm install *)", "touch a && npm i zod"),
        ("Bash(npm install:*)", "for p in a b; do npm add $p; done"),
        ("Bash(git commit *)", "git -c a.b=c commit -m x"),
        ("Bash(rm *)", "find . -name '*.pyc' | xargs rm"),
        ("Bash(xargs *)", "ls | xargs wc -l"),
        ("Read(./.env)", "f=.env; grep KEY $f"),
        ("Read(.env)", "wc -l < src/../.env"),
        ("Edit(/src/**)", "cd src && echo x >> app.ts"),
        ("Edit(*.ts)", "sed -i s/a/b/ src/app.ts"),
    ],
)
def test_the_users_own_rules_win_and_no_entry_lifts_them(worker, rule, line):
    assert not worker("typescript", ["Bash(ssh *)", "Read(./secrets/**)"])(line)
    denial, *_ = worker("typescript", [rule])(line)
    assert rule in denial.reason and not denial.rule


def test_a_plans_write_limit_holds_for_the_shell(worker):
    limited = worker(limits={"write": ["src/**"]})
    assert not limited("mkdir -p src/new && echo x > src/new/a.py")
    assert "may write only src/**" in limited("echo x > manage.py")[0].reason


def test_only_its_own_server_and_processes_are_reached(place, worker):
    serve = "import socket,sys; s=socket.create_server(('127.0.0.1',0)); print(s.getsockname()[1],flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", serve], cwd=place[1], **pipes) as own:
        port = own.stdout.readline().strip()
        with socket.create_server(("127.0.0.1", 0)) as other:
            theirs = other.getsockname()[1]
            verdicts = [bool(worker()(f"curl localhost:{each}/")) for each in (port, theirs)]
            verdicts += [bool(worker()(f"kill {each}")) for each in (own.pid, os.getpid())]
        own.communicate("\n")
    assert verdicts == [False, True, False, True]


def test_older_scratch_files_are_not_its_to_delete(worker, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_TMPDIR", str(tmp_path))
    write_tree(tmp_path, {"theirs/a": ""})
    os.utime(tmp_path / "theirs", (0, 0))
    assert worker()(f"rm -rf {tmp_path}/*")
    assert not worker()(f"mkdir {tmp_path}/mine && rm -rf {tmp_path}/mine")
