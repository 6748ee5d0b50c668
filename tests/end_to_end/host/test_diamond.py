"""A five-task diamond on the real Claude Code, by each way of driving it."""

import json
import threading

import pytest

from support import actors, missions, tools
from support.actors import ok
from support.missions import DIAMOND
from support.model import bash

REVIEWERS = ("security", "correctness", "build")
HOLE = {"severity": "P0", "file": "T3.txt", "line": 1, "summary": "Input reaches the shell."}


class Diamond:
    def __init__(self):
        self.middle = threading.Barrier(3, timeout=120)
        self.workspaces, self.models = set(), set()

    def cast(self, main):
        return actors.cast(main, self.worker, self.reviewer)

    def worker(self, opening):
        name, attempt, workspace, brief = yield from actors.claim(opening)
        self.models.add(("worker", "sonnet" in opening.model))
        if name in ("T2", "T3", "T4") and attempt == 1:
            self.middle.wait()  # passes only if all three are at work at once
        if name != "T1":
            assert "attempt 1" in (yield from ok(bash("git show HEAD:T1.txt")))
            assert "Prices are in cents." in brief
        else:
            yield from ok(bash('harness note T1 "Prices are in cents."'))
        assert (HOLE["summary"] in brief) == (attempt == 2)
        self.workspaces.add((yield from ok(bash("sh lint.sh && sh where.sh"))).split()[0])
        yield from actors.deliver(
            name, workspace, {f"{name}.txt" if attempt == 1 else "fix.txt": f"attempt {attempt}\n"}
        )

    def reviewer(self, opening):
        name = actors.ticket(opening)
        brief = yield from ok(bash(f"harness brief {name}"))
        self.models.add(("reviewer", "opus" in opening.model))
        assert "attempt" in (yield from ok(bash(f"harness show {name} {name[3:]}.txt")))
        unsafe = name == "m1/T3" and "for security" in opening.prompt and "fix.txt" not in brief
        yield from ok(actors.report(name, *([HOLE] if unsafe else [])))

    def assert_complete(self, box):
        assert missions.status(box)["mission"]["state"] == "complete", box.harness("status").out
        assert missions.attempts(box) == {"T1": 1, "T2": 1, "T3": 2, "T4": 1, "T5": 1}
        assert {f"T{n}.txt" for n in range(1, 6)} | {"fix.txt"} <= missions.on_main(box)
        assert len(self.workspaces) == 6 and all(name.startswith("db_h") for name in self.workspaces)
        assert self.models == {("worker", True), ("reviewer", True)}
        assert "T1.txt" not in box.git("ls-tree", "--name-only", "origin/main")
        missions.assert_tidy(box)


@pytest.fixture
def diamond(box, set_up):
    def prepare(reviewers, **config):
        files = {"where.sh": 'echo "$DATABASE"\n'}
        # With a remote, Claude Code bases its worktrees on what was pushed, and the set-up is not.
        box.commit({"README.md": "first\n"})
        box.git("clone", "-q", "--bare", ".", "../origin.git")
        set_up(reviewers, files=files, env={"DATABASE": "db_$HARNESS_WORKSPACE"}, allow=["sh where.sh"], **config)
        box.git("remote", "add", "origin", "../origin.git")
        box.git("fetch", "-q")
        box.git("remote", "set-head", "origin", "main")
        return Diamond()

    return prepare


def test_the_diamond_completes_through_the_mission_skill(box, host, diamond):
    play = diamond(REVIEWERS)
    result = host.run(play.cast(lambda: actors.lead(DIAMOND)), "/harness:mission build it")
    play.assert_complete(box)
    assert result["permission_denials"] == []
    # What `next` told the lead, and what its steps printed.
    told = [heard.text for heard in host.heard if heard.text.startswith('{"actions"')]
    told += [file.read_text() for file in box.find("tasks/b*.output")]
    print(f"{len(''.join(told)) // len(DIAMOND)} bytes for each merged task")
    assert "T5 merged" in "".join(told) and len("".join(told)) <= 1024 * len(DIAMOND)


def test_the_diamond_completes_in_the_terminal_after_a_typed_approval(box, host, diamond):
    play = diamond(["security"], approvals={"plan": "human"})
    with host.terminal(play.cast(lambda: actors.lead(DIAMOND))) as terminal:
        terminal.type("/harness:mission build it")
        terminal.see("To approve it, type")
        assert missions.status(box)["mission"]["state"] == "awaiting_approval"
        terminal.type("/harness:approve")
        terminal.see("The mission has ended.")
    play.assert_complete(box)


def test_the_diamond_completes_with_the_bash_sandbox_on(box, host, diamond):
    tools.system("bwrap", "bubblewrap")
    tools.system("socat")
    play = diamond(["security"])
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}

    def main():
        assert (yield bash(f"git status > {box.home}/escaped")).failed
        yield from actors.lead(DIAMOND)

    host.run(play.cast(main), "/harness:mission build it", f"--settings={json.dumps({'sandbox': sandbox})}")
    play.assert_complete(box)


def test_harness_run_completes_the_diamond(box, host, diamond):
    play = diamond(["security"])
    missions.plan(box, *DIAMOND)
    with host.model(play.cast(None)):
        box.harness("run")
    play.assert_complete(box)
