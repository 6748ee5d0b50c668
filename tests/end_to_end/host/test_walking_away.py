"""A typed approval hands the mission to harness, on the real Claude Code in a terminal."""

import os
import signal
import threading

import pytest

from support import actors, missions, tools
from support.actors import ok
from support.missions import programs, task
from support.model import ApiError, bash, tool
from support.repos import write_tree

REVIEWERS = ("security", "correctness", "build")


class Session:
    """The person's own conversation, which only answers."""

    def __init__(self):
        self.heard = []

    def cast(self, worker=actors.worker, reviewer=actors.reviewer):
        def choose(opening):
            return actors.cast(lambda: self.talk(opening.prompt), worker, reviewer)(opening)

        return choose

    def talk(self, said):
        while True:
            self.heard.append(said)
            said = (yield f"answer {len(self.heard)}").said


def leading(turns, worker=actors.worker):
    return lambda opening: actors.cast(lambda: actors.handed_lead(opening.prompt, turns), worker)(opening)


@pytest.fixture
def planned(box, set_up):
    def planned(*tasks, reviewers=(), **config):
        set_up(reviewers, approvals={"plan": "human"}, **config)
        missions.plan(box, *tasks)

    return planned


def source(opening):
    name, _, workspace, _ = yield from actors.claim(opening)
    yield from actors.deliver(name, workspace, {f"{name}.py": "import os\n"})


def test_in_an_editor_the_model_says_that_the_plan_was_approved(box, host, planned):
    planned(task("T1"))
    box.env["CLAUDE_CODE_ENTRYPOINT"] = "claude-vscode"
    session = Session()
    with host.terminal(session.cast()) as terminal:
        terminal.type("/harness:approve")
        terminal.see("answer 2")
    approval, end = session.heard
    assert "does not show harness's answer" in approval and "You can leave." in approval
    assert "complete, 1 of 1 merged" in end


def test_harness_drives_and_wakes_the_session_only_at_the_end(box, host, planned):
    planned(task("T1"), reviewers=REVIEWERS, budgets={"backoff": 0.2})
    session, reviews, limited = Session(), [], []

    def worker(opening):
        if not limited:
            limited.append(True)
            yield ApiError(429, "rate_limit_error")
        yield from source(opening)
        raise AssertionError("a worker that has submitted is asked nothing more")

    def reviewer(opening):
        reviews.append(opening.system.partition("You review a change")[2])
        if "for build" in opening.prompt:
            assert "not a report yet" in (yield "It looks fine to me.").said
        yield from actors.reviewer(opening)

    with host.terminal(session.cast(worker, reviewer)) as terminal:
        terminal.type("/harness:approve")
        terminal.see("You can leave.")
        assert "To follow it: /harness:status" in terminal.screen()
        terminal.see("answer 1")
        terminal.type("/harness:status")
        terminal.see("The report:")
    (woken,) = session.heard
    assert "complete, 1 of 1 merged" in woken
    assert len(reviews) == 3 and len(set(reviews)) == 1 and "T1.py" in reviews[0]
    assert box.harness("status", "--line").out == ""
    missions.assert_tidy(box)


def test_a_question_wakes_a_session_that_was_cleared_while_the_others_go_on(box, host, planned):
    planned(task("T1"), task("T2"))
    session, cleared, answered = Session(), threading.Event(), threading.Event()

    def worker(opening):
        name, _, workspace, _ = yield from actors.claim(opening)
        (cleared if name == "T1" else answered).wait(120)
        yield from actors.deliver(name, workspace, {"AGENTS.md" if name == "T1" else "T2.txt": "new\n"})

    with host.terminal(session.cast(worker)) as terminal:
        terminal.type("/harness:approve")
        terminal.see("You can leave.")
        terminal.type("/clear")
        missions.until(lambda: "You can leave." not in terminal.screen()[-3000:])
        cleared.set()
        terminal.see("answer 1")
        assert "m1: 0 of 2 merged, 1 under way, 1 waiting for you" in box.harness("status", "--line").out
        terminal.type("/harness:approve T1")
        terminal.see("Recorded.")
        answered.set()
        terminal.see("answer 2")
    question, end = session.heard
    assert "/harness:approve m1/T1" in question and "complete, 2 of 2 merged" in end


def test_the_driver_survives_a_kill_and_ends_with_its_session(box, host, planned):
    planned(task("T1"))
    session, started = Session(), []

    def stuck(opening):
        _, _, workspace, _ = yield from actors.claim(opening)
        yield from ok(tool("Write", file_path=f"{workspace}/half.txt", content="half\n"))
        started.append(workspace)
        yield bash("sleep 300")

    with host.terminal(session.cast(stuck)) as terminal:
        terminal.type("/harness:approve")
        missions.until(lambda: started)
        (driver,) = (each for each in programs(box) if "harness.driver.background" in each.info["cmdline"][-2])
        os.kill(driver.pid, signal.SIGKILL)
        missions.until(lambda: len(started) == 2)
    missions.until(lambda: not programs(box))
    assert not session.heard
    assert "Nothing is driving it" in box.harness("status").out
    assert "half.txt" in box.git("log", "--all", "--name-only")
    assert "T1 Build T1: ready" in (box.root / ".git/harness/m1/HANDOFF.md").read_text()


def test_a_typed_stop_ends_the_agents_with_no_request(box, host, planned):
    planned(task("T1"))
    session = Session()
    with host.terminal(session.cast(lambda opening: iter([bash("sleep 300")]))) as terminal:
        terminal.type("/harness:approve")
        missions.until(lambda: missions.states(box) == {"T1": "in_progress"})
        terminal.type("/harness:stop")
        terminal.see("m1 is stopped")
        missions.assert_tidy(box)
    assert not session.heard


def test_a_session_that_leads_is_asked_only_to_start_agents(box, host, planned):
    planned(task("T1"), task("T2", "T1"), reviewers=["security"], driver="lead")
    turns = []

    def worker(opening):
        assert "Work only in" in opening.prompt
        yield from source(opening)

    with host.terminal(leading(turns, worker)) as terminal:
        terminal.type("/harness:approve")
        terminal.see("The mission has ended.")
    assert missions.states(box) == {"T1": "merged", "T2": "merged"}
    assert turns == [["T1"], ["T1"], ["T2"], ["T2"], []]
    missions.assert_tidy(box)


@pytest.mark.parametrize(
    ("flag", "why"),
    [
        ('--settings={"permissions": {"deny": ["WebFetch"]}}', "started with permission rules"),
        ('--settings={"sandbox": {"enabled": true}}', "its gates run in the Bash sandbox"),
    ],
)
def test_the_session_leads_where_a_child_would_escape_its_settings(box, host, planned, flag, why):
    planned(task("T1"))
    with host.terminal(Session().cast(), flag) as terminal:
        terminal.type("/harness:approve")
        terminal.see(why)


def test_the_session_leads_where_no_child_can_start(box, host, planned):
    planned(task("T1"))
    box.env["HARNESS_CLAUDE"] = "false"
    with host.terminal(leading([])) as terminal:
        terminal.type("/harness:approve")
        terminal.see("is not signed in")
        terminal.see("The mission has ended.")
    assert missions.states(box) == {"T1": "merged"}


def test_a_subagent_that_waits_for_its_own_command_is_alive(box, host, planned):
    planned(task("T1"), driver="lead", allow=["sleep *"], budgets={"repairs": 0})

    def worker(opening):
        name, _, workspace, _ = yield from actors.claim(opening)
        yield from ok(bash("sleep 6", run_in_background=True))
        while "completed" not in (yield "Waiting for it.").said:
            pass
        yield from actors.deliver(name, workspace, {"T1.txt": "done\n"})

    with host.terminal(leading([], worker)) as terminal:
        terminal.type("/harness:approve")
        terminal.see("The mission has ended.")
    assert (missions.states(box), missions.attempts(box)) == ({"T1": "merged"}, {"T1": 1})


def test_a_child_that_waits_for_its_own_command_is_alive_and_leaves_no_server(box, host, set_up):
    set_up(allow=["sleep *"], budgets={"repairs": 0})
    missions.plan(box)

    def worker(opening):
        name, _, workspace, _ = yield from actors.claim(opening)
        yield from ok([bash(f"sleep {seconds}", run_in_background=True) for seconds in (4, 300)])
        while "completed" not in (yield "Waiting for it.").said:
            pass
        yield from actors.deliver(name, workspace, {"T1.txt": "done\n"})

    with host.model(actors.cast(None, worker)):
        box.harness("run")
    missions.until(lambda: not programs(box))


def test_a_child_can_commit_everything_in_the_users_sandbox(box, host, set_up):
    tools.system("bwrap", "bubblewrap")
    tools.system("socat")
    set_up()
    missions.plan(box)
    write_tree(box.home, {".claude/settings.json": {"sandbox": {"enabled": True, "failIfUnavailable": True}}})
    with host.model(actors.cast(None)):
        box.harness("run")
    assert "T1.txt" in missions.on_main(box)


def test_no_agent_works_where_the_hooks_are_off(box, host, set_up):
    set_up()
    missions.plan(box)
    write_tree(box.home, {".claude/settings.json": {"disableAllHooks": True}})
    with host.model(actors.cast(None)) as model:
        assert "hooks do not run" in box.harness("run", expect=3).out
    assert not model.heard and missions.attempts(box) == {"T1": 0}
    assert "hooks do not run" in box.harness("doctor", expect=2).out
