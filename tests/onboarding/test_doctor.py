"""`harness doctor`."""

import shutil

import pytest

from support import tools


def test_it_works_outside_a_repository_and_accepts_the_pinned_claude_code(box):
    lines = box.harness("doctor", cwd=box.home, env={"HARNESS_CLAUDE": str(tools.claude())}).out.splitlines()
    assert {line.split(":")[0] for line in lines} >= {"ok      Python", "ok      git", "ok      Claude Code"}
    assert "not a git working tree" in lines[-1]


@pytest.mark.parametrize(
    ("program", "says", "expected"),
    [
        ("git", "git version 2.37.7", "git: 2.37.7 is too old. Install 2.38 or newer"),
        ("gh", "gh version 1.14.0 (2021-08-04)", "gh: 1.14.0 is too old"),
        ("old-claude", "2.1.99 (Claude Code)", "Claude Code: 2.1.99 is too old"),
        ("old-claude", "no idea", "gave no version (no idea)"),
    ],
)
def test_a_program_that_is_too_old_is_named(box, program, says, expected):
    script = f'#!/bin/sh\n[ "$1" = --version ] && exec echo "{says}"\nexec {shutil.which("git")} "$@"\n'
    box.write({f"../bin/{program}": script})
    env = {"PATH": f"{box.folder}/bin:{box.env['PATH']}", "HARNESS_CLAUDE": "old-claude"}
    assert expected in box.harness("doctor", env=env, expect=2).out


@pytest.mark.parametrize(("program", "says"), [("node", "v18.12.1"), ("bun", "1.2.14")])
def test_a_test_runner_that_is_too_old_is_named_only_where_it_is_used(box, program, says):
    box.write({f"../bin/{program}": f"#!/bin/sh\necho {says}\n"})
    env = {"PATH": f"{box.folder}/bin:{box.env['PATH']}", "HARNESS_CLAUDE": str(tools.claude())}
    box.opt_in(gates={"tests": {"tests": "make test"}})
    assert "too old" not in box.harness("doctor", env=env).out
    box.commit({"package.json": '{"scripts": {"test": "bun test"}}'}, "Add a package")
    assert f"{program.title()}: {says.lstrip('v')} is too old" in box.harness("doctor", env=env, expect=2).out


def test_it_follows_a_repository_from_no_config_to_a_working_one(box):
    assert "harness init --yes" in box.harness("doctor").out
    assert not (box.root / ".git/harness").exists()
    box.write({".harness/config.yaml": {"version": 1, "gates": {}}})
    assert "is not committed" in box.harness("doctor", expect=2).out
    box.opt_in({".gitignore": ".env\n", ".env": "DATABASE_URL=postgres:///mine\n"}, copy=[".env"])
    text = box.harness("doctor").out
    assert "No test checks the work" in text
    assert "Workspaces share your own DATABASE_URL" in text


def test_a_broken_committed_config_is_a_problem(box):
    box.opt_in(gates={"lint": {"rnu": "true"}})
    assert "Did you mean 'run'?" in box.harness("doctor", expect=2).out
