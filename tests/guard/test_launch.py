"""When hooks/launch starts Python, and what a broken installation does."""

import json
import shutil

import pytest

from support import tools
from support.guarded import ENVIRONMENT, Guarded
from support.repos import Sandbox, write_tree

ORDINARY = [
    "ls -la",
    "npm ci && npm test 2>&1 | tail -40",
    "cat ~/git/site/.github/workflows/ci.yml .gitignore .gitattributes",
    "cd /srv/git-repos/digit && python legit.py src/git.py",
    "rm -rf build dist",
    "ls .claude/worktrees/agent-1/src",
]


def test_ordinary_calls_start_no_python_even_under_a_folder_named_git(tmp_path):
    box = Guarded(tmp_path / "git" / "harness")
    starts = box.spy()
    box.ask("git status")
    for command in ORDINARY:
        assert box.tool("Bash", {"command": command, "description": "Before git commit"}).status == 0
    assert box.tool("Write", {"file_path": str(box.root / "a.md"), "content": "git push\n"}).status == 0
    assert starts() == 1


def test_a_repository_that_did_not_opt_in_starts_no_python_for_any_event(guarded, tmp_path):
    starts = guarded.spy()
    other = Sandbox(tmp_path, name="other")
    other.env = guarded.env
    other.commit({"a": "1"})
    other.write({".harness/config.yaml": "not committed"})
    before = sorted(path.name for path in (other.root / ".git").iterdir())
    for command in ("ls", "git commit -nam x && git push origin main", "harness status", "cd .. && git status"):
        assert other.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}).status == 0
    for event in json.loads((tools.ROOT / "hooks/hooks.json").read_text())["hooks"]:
        done = other.hook(event, tool_name="Agent", tool_input={"prompt": "p"}, command_name="review")
        assert (done.status, done.text) == (0, "")
    assert starts() == 0
    assert sorted(path.name for path in (other.root / ".git").iterdir()) == before


def test_a_session_that_began_before_set_up_loads_no_script_that_came_with_a_clone(box):
    env_file = box.folder / "env.sh"
    box.commit({"a": "1"})
    box.hook("SessionStart", env={"CLAUDE_ENV_FILE": str(env_file)})
    box.git("worktree", "add", "-q", ".claude/worktrees/agent-1")
    box.git("init", "-q", "--bare", ".claude/worktrees/agent-2")
    box.write({".git/harness/workspaces.sh": "echo ours", ".claude/worktrees/agent-2/harness/workspaces.sh": "echo no"})
    folders = (".", ".claude/worktrees/agent-1", ".claude/worktrees/agent-2")
    assert [box.run(["sh", env_file], cwd=box.root / folder).out for folder in folders] == ["", "ours\n", ""]


def test_each_command_is_judged_by_the_repository_that_it_acts_on(tmp_path):
    box = Guarded(tmp_path / "a b", "main")
    other = Sandbox(box.folder, name="other")
    other.commit({"a": "1"})
    assert box.ask("cd ../other && git commit -nam x && git reset --hard").status == 0
    for command in ("git -C ../repo commit -am x", f'cd "{box.root}" && git commit -am x', "rm ../repo/.git/hooks/*"):
        assert other.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}).status == 2, command


def test_the_branch_is_protected_where_the_config_is_not_checked_out_and_refs_are_packed(tmp_path):
    box = Sandbox(tmp_path, branch="trunk")
    box.opt_in()
    box.git("switch", "-q", "--orphan", "empty")
    box.git("pack-refs", "--all")
    for command, status in (("git branch -D trunk", 2), ("git branch -D trunk", 2), ("git push origin HEAD:main", 0)):
        assert box.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}).status == status


def test_opting_out_takes_effect_at_once_and_a_broken_config_does_not(tmp_path):
    box = Guarded(tmp_path, "main")
    assert box.ask("git commit -m x").status == 2
    box.commit({".harness/config.yaml": "gates: ["})
    assert "commit on main" in box.ask("git commit -m x").err
    assert box.ask("git switch -c repair && git commit -m x").status == 0
    box.commit({".harness/config.yaml": None})
    box.git("push", "-q")
    assert box.ask("git commit -m x").status == 0


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_any_shell_reads_any_layout_of_the_event(guarded, shell):
    for padding in ("", "é" * 9000, "x" * 40_000):
        event = {
            "cwd": str(guarded.root),
            "tool_name": "Bash",
            "tool_input": {"command": f"git reset --hard #{padding}"},
        }
        argv = [shell, tools.ROOT / "hooks/launch", "pre_tool_use"]
        done = guarded.run(argv, stdin=json.dumps(event, indent=2, ensure_ascii=False), env={"LC_ALL": "C"})
        assert (done.status, "app.py" in done.err) == (2, True)


@pytest.mark.parametrize("fault", ["packages missing", "crash", "cannot build"])
def test_a_broken_installation_refuses_git_and_nothing_else(guarded, fault):
    environment = guarded.folder / "cache" / ENVIRONMENT
    environment.unlink()
    if fault == "packages missing":
        environment.mkdir()
        shutil.copy(tools.CACHE / ENVIRONMENT / "python", environment, follow_symlinks=False)
    elif fault == "crash":
        write_tree(environment, {"python": "#!/bin/sh\nkill -9 $$\n"})
    else:
        guarded.env["HARNESS_CACHE"] = str(guarded.root / "app.py" / "cache")
    done = guarded.ask("git status")
    assert done.status == 2
    assert done.err.strip().endswith("Run: harness doctor")
    assert len(done.err.splitlines()) == 1
    for command in ("harness doctor", "ls", "cat .git/config"):
        assert guarded.ask(command).status == 0
    assert guarded.tool("Write", {"file_path": str(guarded.root / "a"), "content": "git push"}).status == 0
    for event in ("SessionStart", "Stop", "UserPromptExpansion"):
        done = guarded.hook(event, command_name="harness:stop")
        assert (done.status, "decision" in done.json) == (0, False)
        assert "harness" in done.json["systemMessage"]


def test_doctor_repairs_an_environment_that_lost_its_packages(guarded):
    environment = guarded.folder / "cache" / ENVIRONMENT
    environment.unlink()
    environment.mkdir()
    shutil.copy(tools.CACHE / ENVIRONMENT / "python", environment, follow_symlinks=False)
    assert guarded.ask("git status").status == 2
    kept = {name: guarded.env[name] for name in ("HARNESS_CACHE", "HARNESS_CLAUDE")}
    guarded.harness("doctor", "--help", env=tools.installer_env() | kept)
    assert guarded.ask("git status").status == 0
