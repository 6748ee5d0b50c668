"""Native Windows, as far as Linux can imitate it: the hooks in bash with Git's `uname`, and in PowerShell."""

import json

import pytest

from end_to_end.github import programs
from support import tools
from support.repos import write_tree

HOOKS = json.loads((tools.ROOT / "hooks/hooks.json").read_text())["hooks"]
HANDLERS = [(event, handler) for event, groups in HOOKS.items() for group in groups for handler in group["hooks"]]
LINES = {event: handler["command"] for event, handler in HANDLERS}


@pytest.fixture
def windows(box):
    box.opt_in()
    write_tree(box.folder, {"git/uname": "#!/bin/sh\necho MINGW64_NT-10.0-26100\n", "data/other": ""})
    box.env |= {"OS": "Windows_NT", "PATH": f"{box.folder / 'git'}:{box.env['PATH']}"}
    box.env |= {"CLAUDE_PLUGIN_ROOT": str(tools.ROOT), "CLAUDE_PLUGIN_DATA": str(box.folder / "data")}
    return box


def refusable(box):
    return json.dumps({"cwd": str(box.root), "tool_name": "Bash", "tool_input": {"command": "git commit -m x"}})


def in_git_bash(box, line):
    return box.run(["bash", "-c", line], stdin=refusable(box))


def in_powershell(box, line):
    # Claude Code rewrites the placeholders so. Only PowerShell for Unix has `exec`.
    line = "Remove-Item function:exec -ErrorAction Ignore; " + line.replace("${CLAUDE_", "${env:CLAUDE_")
    argv = [programs.conda("powershell") / "pwsh", "-NoProfile", "-NonInteractive", "-Command", line]
    env = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    return box.run(argv, stdin=refusable(box), env=env | {"DOTNET_ROOT": argv[0].parent.parent / "lib/dotnet"})


@pytest.mark.parametrize("shell", [in_git_bash, in_powershell])
def test_the_hooks_do_nothing_but_ask_once_for_wsl(windows, shell):
    assert not any("args" in handler for _, handler in HANDLERS)
    first = shell(windows, LINES["SessionStart"])
    assert (first.status, first.err) == (0, "") and "WSL" in first.json["systemMessage"]
    for event in LINES if shell is in_git_bash else ("SessionStart", "PreToolUse", "Stop"):
        done = shell(windows, LINES[event])
        assert (done.status, done.text) == (0, ""), event


def test_the_command_asks_for_wsl(windows):
    assert "WSL" in windows.harness("status", expect=2).err


def test_the_variable_alone_does_not_switch_the_guard_off(windows):
    (windows.folder / "git/uname").unlink()
    assert in_git_bash(windows, LINES["PreToolUse"]).status == 2


@pytest.mark.parametrize("shell", [["sh"], ["bash", "--posix"]])
def test_a_launcher_that_is_gone_fails_the_guard_and_blocks_no_other_event(box, shell):
    env = {"CLAUDE_PLUGIN_ROOT": str(box.folder / "gone")}
    statuses = {event: box.run([*shell, "-c", line], env=env).status for event, line in LINES.items()}
    assert statuses.pop("PreToolUse") and dict(HANDLERS)["PreToolUse"]["onFailure"] == "block"
    assert 2 not in statuses.values()
