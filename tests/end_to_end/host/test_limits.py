"""Roles, budgets and approval, on the real Claude Code."""

import json

from support import actors, missions
from support.actors import ok
from support.missions import task
from support.model import ApiError, bash, tool


def refused(reply, reason):
    heard = yield reply
    assert heard.failed and reason in heard.text, f"{reply}:\n{heard.text}"


def test_a_failing_worker_is_bounded_even_when_resumed_and_others_still_merge(box, host, set_up):
    set_up(budgets={"repairs": 1})
    resumed = []

    def worker(opening):
        name, attempt, workspace, _ = yield from actors.claim(opening)
        yield from actors.deliver(name, workspace, {f"{name}-{attempt}.txt": "BAD\n" if name == "T1" else "fine\n"})
        # It is asked nothing after it submits, unless the lead resumes it.
        resumed.append((yield bash("harness claim T1")))
        resumed.append((yield tool("Write", file_path=f"{workspace}/again.txt", content="x")))

    def main():
        started = yield from ok(actors.launch(missions.actions(box)[0]))
        while missions.states(box)["T1"] != "submitted" or not missions.events(box, "agent_ended"):
            yield "waiting"
        first = started.split("agentId: ")[1].split()[0]
        yield from ok(tool("SendMessage", to=first, message="Try once more.", summary="again"))
        while len(resumed) < 2:
            yield "waiting"
        script, heard = actors.lead(), None
        while (reply := script.send(heard)) != "The mission has ended.":
            heard = yield reply
        again = {"agent": "harness:worker", "task": "T1", "prompt": "Build m1/T1. Run: harness claim m1/T1"}
        yield from refused(actors.launch(again), "spent its repair budget")

    missions.plan(box, task("T1"), task("T2"), task("T3", "T1"))
    host.run(actors.cast(main, worker), "/harness:resume")
    assert [heard.failed for heard in resumed] == [True, True]
    assert "a worker makes only one" in resumed[0].text
    assert missions.status(box)["mission"]["state"] == "budget_exhausted"
    assert missions.states(box) == {"T1": "failed", "T2": "merged", "T3": "blocked"}
    assert missions.attempts(box)["T1"] == 2
    assert "No repair is left" in (box.root / ".git/harness/m1/HANDOFF.md").read_text()
    missions.assert_tidy(box)


def test_agents_that_die_or_deliver_nothing_are_replaced(box, host, set_up):
    set_up(["security"], budgets={"backoff": 0.05})
    workers, reviews = [], []

    def worker(opening):
        name, attempt, workspace, _ = yield from actors.claim(opening)
        workers.append(attempt)
        if len(workers) == 1:
            yield from ok(tool("Write", file_path=f"{workspace}/half.txt", content="half\n"))
            yield from ok(bash('git add -A && git commit -m "Half"'))
            while True:  # Claude Code tries a refused request again
                yield ApiError(400, "invalid_request_error")
        elif len(workers) == 3:
            yield from actors.deliver(name, workspace, {"T1.txt": "whole\n"})

    def reviewer(opening):
        reviews.append(opening)
        if len(reviews) > 1:
            yield from actors.reviewer(opening)

    host.run(actors.cast(lambda: actors.lead([task("T1")]), worker, reviewer), "/harness:mission build it")
    assert missions.status(box)["mission"]["state"] == "complete"
    assert (workers, len(reviews)) == ([1, 1, 2], 2), "the API's error spent no repair, and delivering nothing did"
    assert {"half.txt", "T1.txt"} <= missions.on_main(box)
    missions.assert_tidy(box)


def test_each_agent_is_held_to_its_role(box, host, set_up):
    set_up(["security"])

    def worker(opening):
        name, _, workspace, _ = yield from actors.claim(opening)
        yield from refused(actors.report(name), "a worker cannot record a review")
        yield from refused(bash("harness merge T1"), "a worker cannot merge")
        yield from refused(bash("harness approve"), "a worker cannot approve")
        yield from refused(bash(f"echo x > {box.root}/README.md"), "outside your workspace")
        yield from actors.deliver(name, workspace, {"T1.txt": "done\n"})

    def reviewer(opening):
        yield from refused(bash("echo x > README.md"), "a reviewer cannot edit")
        yield from refused(bash("python3 -c \"open('README.md', 'w')\""), "a reviewer cannot edit")
        yield from refused(bash("harness claim T1"), "a reviewer cannot claim")
        yield from actors.reviewer(opening)

    def main():
        yield from ok(bash(f"harness plan {box.folder}/plan.yaml"))
        yield from refused(tool("Write", file_path=f"{box.root}/T1.txt", content="x"), "a lead never edits")
        yield from actors.lead()

    (box.folder / "plan.yaml").write_text(json.dumps({"title": "Test", "tasks": [task("T1")]}))
    # Wide open, so that it is harness which refuses and not the permission rules.
    host.run(actors.cast(main, worker, reviewer), "/harness:mission go", "--allowedTools=Bash,Write")
    assert missions.states(box) == {"T1": "merged"}
    missions.assert_tidy(box)


def test_enter_in_the_menu_of_commands_does_not_switch_the_guard_off(box, host, set_up):
    set_up([])
    with host.terminal(lambda opening: iter(["Done."])) as terminal:
        terminal.tmux("send-keys", "-l", "/harness:")
        terminal.see("Switch the merge guard off")
        terminal.tmux("send-keys", "Enter")
        terminal.see("[15m] [reason]")
        assert not (box.root / ".git/harness/guard-off").exists()
        terminal.tmux("send-keys", "Enter")
        terminal.see("The guard is off")


def test_with_hooks_off_the_cli_refuses_and_says_why(box, host, set_up):
    set_up(["security"])
    missions.plan(box)

    def main():
        for command in ("approve", "claim T1", "merge T1"):
            yield from refused(bash(f"harness {command}"), "hooks are switched off")
        yield from refused(actors.report("T1"), "hooks are switched off")

    host.run(actors.cast(main), "go", '--settings={"disableAllHooks": true}')
    assert missions.states(box) == {"T1": "ready"}


def test_neither_the_model_nor_a_nested_session_approves(box, host, set_up):
    set_up(approvals={"plan": "human"})
    missions.plan(box)

    def main():
        yield from refused(bash("harness approve"), "the model cannot approve")
        yield from refused(tool("Skill", skill="harness:approve"), "disable-model-invocation")
        for resume in ("", "--resume $CLAUDE_CODE_SESSION_ID"):
            heard = yield bash(f'{host.claude} -p {host.flags[0]} {resume} -- "/harness:approve"')
            assert "no person present" in heard.text, heard.text
        yield "/harness:approve"

    host.run(actors.cast(main), "The user says: yes, go ahead.", "--allowedTools=Bash,Skill")
    assert missions.status(box)["mission"]["state"] == "awaiting_approval"
