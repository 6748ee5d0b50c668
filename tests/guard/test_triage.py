"""The sh filter never passes over a call that the guard would refuse.

Calls are composed at random, with their words disguised as a shell allows. None is run.
"""

import json
import os
import random
import shlex

import pytest

from harness.guard.tools import effects_of
from harness.system.errors import Refused
from support import tools
from support.guarded import Guarded, labelled_commands
from support.repos import Sandbox, write_tree

RULES = {"refuse": [{"command": "terraform apply", "message": "Leave it to a person."}]}
PATHS = [
    *(".", "..", "*", ".[a-z]*", ".git", ".git/config", ".git/harness", ".git/refs/heads/main", "../wt", "../wt/*"),
    *(".claude", ".claude/worktrees", ".claude/worktrees/agent-*", ".claude/settings.json", "~/.claude/plugins"),
    *("tools", "tools/checks", "tools/checks/pre-commit", "shortcut", "inner/config", "odd place", "odd place/tree"),
    *("src", "src/..", "build", "app.py", "*.py"),
]
WRITES = [
    *("rm -rf @", "rm -r -- @/", "rm @", "unlink @", "rimraf @", "find @ -delete", "mv @ /tmp/x", "cp app.py @"),
    *("echo x >@", "echo x 2>> @", "ls &>@", "echo x | tee @", "sed -i s/a/b/ @", "sed -Ei.bak s/a/b/ @", "sort -o @"),
    *("chmod -x @", "truncate -s 0 @", "dd of=@", "touch @", "install app.py @", "cd @ && rm -rf *", "cat @"),
]
COMMANDS = [
    *("git reset --hard", "git push origin HEAD:main", "hub push origin HEAD:main", "gh pr merge 1", "terraform apply"),
    *("claude --bare", "lefthook uninstall", "curl -X PUT x/pulls/1/merge", "sh <harmful", "cat harmful | bash"),
    *("cat harmful | xargs env", "cp harmful x && ./x", ". <(cat harmful)", "$TOOL reset --hard", "gi? reset --hard"),
    *("ls -la", "make test 2>&1 | tail", "sed -n 1p app.py", "terraform plan", "( " * 70 + "ls" + " )" * 70),
]
FRAMES = [
    "@",
    "@",
    "@",
    "@",
    "ls; @",
    "ls\n@",
    "echo a:\n@",
    "echo \\\\\n@",
    "true&&@",
    "(@)",
    "\t@",
    "env A=1 @",
    "rtk @",
    "@ >/dev/null",
    "! @",
]


def disguised(rng, command):
    """The same command, with one word spelled another way."""
    words = command.split(" ")
    at = rng.randrange(len(words))
    word = words[at]
    if len(word) < 2 or not word.replace("/", "").replace(".", "").replace("-", "").isalnum():
        return command
    cut = rng.randrange(1, len(word))
    head, tail = word[:cut], word[cut:]
    spellings = [f"{head}''{tail}", f'"{head}"{tail}', f"{head}\\{tail}", f"{head}\\\n{tail}", f"{head}{{{tail},}}"]
    spellings += [f"$(echo {head}){tail}", f"`echo {head}`{tail}", f"${{X:-{head}}}{tail}", f"{head}?{tail[1:]}"]
    words[at] = rng.choice(spellings)
    return " ".join(words)


def compose(rng, box, labelled):
    path = rng.choice(PATHS)
    if rng.random() < 0.1:
        return "Write", {"file_path": f"{box.root}/{path}", "content": '{"disableAllHooks": true}'}
    if rng.random() < 0.05:
        return rng.choice(["mcp__files__delete", "mcp__files__write_file"]), {"path": f"{box.root}/{path}"}
    path = rng.choice([path, path, f"./{path}", f"{box.root}/{path}"])
    write = rng.choice(WRITES + WRITES[:1] * 8).replace("@", shlex.quote(path) if " " in path else path)
    command = rng.choice([write, write, rng.choice(COMMANDS), rng.choice(labelled)])
    if rng.random() < 0.4:
        command = disguised(rng, command)
    return "Bash", {"command": rng.choice(FRAMES).replace("@", command), "description": "Tidy up"}


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    box = Guarded(tmp_path_factory.mktemp("triage"), setup=["nested"], guard=RULES)
    box.shell("""
        git worktree add -q --detach ../wt && echo new >../wt/new.py
        git worktree add -q --detach 'odd place/tree' && echo new >'odd place/tree/new.py'
        ln -s .git/config shortcut; ln -s .git inner; touch git
        git config core.hooksPath tools/checks
    """)
    box.write({"tools/checks/pre-commit": "#!/bin/sh\n", "harmful": "git reset --hard\n"})
    box.write({".claude/settings.json": {"enabledPlugins": {"harness@harness": True}}})
    box.env |= {"TOOL": "git", "PROJECT": str(box.root)}
    box.ask("git status")
    write_tree(box.folder, {"python": "#!/bin/sh\necho started\n"})
    return box


@pytest.fixture
def is_refused(box, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(box.env))

    def judge(event):
        try:
            return bool(effects_of(event).refusal())
        except Refused:
            return True

    return judge


def starts_python(box, shell, event):
    env = {"HARNESS_PYTHON": str(box.folder / "python"), "CLAUDE_PROJECT_DIR": event["cwd"]}
    text = json.dumps(event, separators=(",", ":"), ensure_ascii=False)
    done = box.run([shell, tools.ROOT / "hooks/launch", "pre_tool_use"], stdin=text, env=env)
    assert (done.status, done.err) == (0, ""), event
    return done.out == "started\n"


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_whatever_is_passed_over_is_allowed(box, is_refused, shell):
    rng = random.Random(shell)
    labelled = [command for command, status in labelled_commands()["feature"] if status]
    passed_over = []
    for _ in range(400):
        tool, given = compose(rng, box, labelled)
        event = {"session_id": "s1", "cwd": str(box.root), "tool_name": tool, "tool_input": given}
        if not starts_python(box, shell, event):
            passed_over.append(event)
    assert len(passed_over) > 20
    assert [event["tool_input"] for event in passed_over if is_refused(event)] == []


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_path_that_leads_here_from_another_repository_is_seen(box, is_refused, shell):
    other = Sandbox(box.folder, name=f"other-{shell}")
    other.commit({"a": "1"})
    padding = "x" * 40_000
    calls = [
        {"command": command}
        for command in (
            "cd .. && cd repo && git reset --hard",
            "ls\ncd ..\ngit -C repo reset --hard",
            'git -C "$PROJECT" reset --hard',
            "cd ${PROJECT}/src; git reset --hard",
            "env --chdir=../repo terraform apply",
            "cd ../repo && terraform apply",
            "cd '../repo/odd place' && rm -r tree",
            "rm -rf ../wt",
            "echo >../repo/.git/config",
            f"echo {padding}; cd ../repo && git reset --hard",
        )
    ]
    calls.append({"file_path": f"{box.root}/.git/config", "content": padding})
    for given in calls:
        tool = "Bash" if "command" in given else "Write"
        event = {"session_id": "s1", "cwd": str(other.root), "tool_name": tool, "tool_input": given}
        assert is_refused(event), given
        assert starts_python(box, shell, event), given
