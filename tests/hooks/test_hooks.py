"""The mission's hooks, through hooks.json."""

import json

import pytest

from support import missions
from support.missions import call, task

ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}


def typed(box, name, args="", env=ATTENDED, **options):
    return box.hook("UserPromptExpansion", command_name=f"harness:{name}", command_args=args, env=env, **options)


def blocks(box, running=(), **options):
    done = box.hook("Stop", background_tasks=list(running), **options)
    assert done.status == 0 and not done.err, done.text
    return json.loads(done.out or "{}").get("decision") == "block"


def launch(box, host_id, action=None):
    action = action or missions.actions(box)[0]
    given = {"tool_name": "Agent", "tool_use_id": f"call-{host_id}"}
    given["tool_input"] = {"subagent_type": action["agent"], "prompt": action["prompt"]}
    done = box.hook("PreToolUse", **given)
    if done.status == 0:
        box.hook("PostToolUse", **given, tool_response={"status": "async_launched", "agentId": host_id})
    return done


def running(host_id):
    return [{"id": host_id, "type": "subagent", "status": "running"}]


@pytest.fixture
def owned(box):
    missions.set_up(box, worker=None, gates={"security": {"agent": "reviewer-security"}})
    missions.plan(box)
    typed(box, "resume")


def test_ten_stops_with_no_change_of_state_block_once(box, owned):
    assert [blocks(box) for _ in range(10)] == [True] + [False] * 9
    assert "## Next action" in (box.root / ".git/harness/m1/HANDOFF.md").read_text()


def test_stop_passes_while_a_background_agent_runs_and_replaces_it_once_it_is_gone(box, owned):
    action = missions.actions(box)[0]
    launch(box, "w1")
    assert "already holds" in launch(box, "w2", action).err
    assert missions.actions(box) == [{"do": "wait"}]
    assert not blocks(box, running("w1"))
    assert blocks(box)
    assert missions.actions(box) == [action]


def test_a_stopped_mission_stays_stopped_whenever_the_hook_reads_it(box, owned):
    from concurrent.futures import ThreadPoolExecutor

    launch(box, "w1")
    with ThreadPoolExecutor() as pool:
        hooks = [pool.submit(blocks, box) for _ in range(4)]
        box.harness("stop")
    assert all(hook.result() in (True, False) for hook in hooks)
    assert not blocks(box)
    assert missions.status(box)["mission"]["state"] == "stopped"


def test_no_session_is_drawn_into_anothers_mission(box, owned):
    assert not blocks(box, session="other")
    assert "additionalContext" not in box.hook("SessionStart", session="other", source="startup").out
    box.harness("resume")  # from a terminal, which leaves no owner
    assert not blocks(box) and not blocks(box, session="")


def test_a_session_hears_how_to_commit_only_when_that_is_asked_on_the_protected_branch(box):
    box.opt_in()
    assert "harness merge -m" in box.hook("UserPromptSubmit", prompt='Fix "teh" and commit it.').out
    for prompt in ("Fix that and ship it", "Merge it"):
        assert "harness merge -m" in box.hook("UserPromptSubmit", prompt=prompt).out
    assert box.hook("UserPromptSubmit", prompt="Fix the typo in the relationship.").out == ""
    box.git("switch", "-qc", "topic")
    assert box.hook("UserPromptSubmit", prompt="Commit it.").out == ""


def test_hooks_do_nothing_where_the_repository_did_not_opt_in(box):
    box.commit({"README.md": "x\n"})
    box.write({".harness/config.yaml": "version: 1\ngates: {}\n"})
    for event in ("SessionStart", "Stop", "SubagentStop", "PreCompact", "SessionEnd"):
        assert box.hook(event).text == ""
    assert box.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git commit -m x"}).status == 0
    assert not (box.root / ".git/harness").exists()


def test_after_compaction_the_session_is_told_to_review(box, owned):
    missions.build(box, "T1")
    box.harness("step")
    box.hook("PreCompact")
    assert "Review m1/T1 for security" in box.hook("SessionStart", source="compact").out


def test_an_ended_session_costs_nothing_and_its_late_result_is_refused(box, owned):
    worker = {"agent_id": "w1", "agent_type": "harness:worker"}
    launch(box, "w1")
    workspace = call(box, "harness claim T1", **worker).out.split("Work only in ")[1].splitlines()[0]
    commit = box.commit({"T1.txt": "x\n"}, cwd=workspace)
    box.hook("SessionEnd", reason="other")
    assert "ended or replaced" in call(box, "harness submit T1", expect=1, **worker).err
    assert missions.attempts(box) == {"T1": 0}
    assert box.git("rev-parse", "HEAD", cwd=missions.claim(box, "T1")) == commit


def test_a_replaced_reviewers_late_report_is_refused(box, owned):
    missions.build(box, "T1")
    box.harness("step")
    launch(box, "r1")
    reviewer = {"agent_id": "r1", "agent_type": "harness:reviewer-security"}
    call(box, "harness brief T1", **reviewer)
    assert blocks(box)
    call(box, "harness review T1", stdin="verdict: approve", expect=1, **reviewer)
    assert missions.states(box) == {"T1": "in_review"}


def test_a_worker_whose_isolation_failed_cannot_write_in_the_leads_linked_worktree(box, owned):
    lead = box.folder / "lead"
    box.git("worktree", "add", "-q", "-b", "lead", lead)
    worker = {"agent_id": "w1", "agent_type": "harness:worker", "cwd": lead}

    def write(path):
        return box.hook("PreToolUse", tool_name="Write", tool_input={"file_path": str(path)}, **worker).status

    assert write(lead / "a.txt") == 2
    workspace = call(box, "harness claim T1", **worker).out.split("Work only in ")[1].splitlines()[0]
    assert [write(lead / "a.txt"), write(box.root / "a.txt"), write(f"{workspace}/a.txt")] == [2, 2, 0]
    assert box.git("branch", "--show-current", cwd=lead) == "lead"


def test_a_typed_approval_counts_only_when_attended_and_for_a_plan_that_was_shown(box):
    missions.set_up(box, approvals={"plan": "human"})
    call(box, "harness plan -", stdin=json.dumps({"title": "First", "tasks": [task("A")]}))
    assert "First" in box.hook("Stop").json["systemMessage"]
    assert typed(box, "approve", env={"CLAUDE_CODE_SESSION_ATTENDED": "0"}).json["decision"] == "block"
    call(box, "harness plan -", stdin=json.dumps({"title": "Swapped", "tasks": [task("B")]}))
    assert "you have not seen this plan" in typed(box, "approve").json["reason"]
    assert missions.status(box)["mission"]["state"] == "awaiting_approval"
    assert "You can leave" in typed(box, "approve").json["systemMessage"]
    assert missions.status(box)["mission"]["state"] == "running"


def test_a_scheduled_prompt_neither_approves_nor_dismisses(box):
    missions.set_up(box, approvals={"plan": "human"})
    missions.plan(box)
    # It arrives as UserPromptSubmit, with the same fields as a typed one. Only a skill that the model sees expands.
    assert box.hook("UserPromptSubmit", prompt="/harness:approve", env=ATTENDED).text == ""
    assert typed(box, "status", "--dismiss").text == ""
    assert "awaiting approval" in typed(box, "status").json["stopReason"]


def test_only_a_background_step_counts_as_one_that_will_wake_the_lead(box, owned):
    missions.build(box, "T1")
    shell = {"id": "b1", "type": "shell", "status": "running"}
    assert not blocks(box, [shell | {"command": "harness --as 1-2 step"}])
    assert blocks(box, [shell | {"command": "tail -f harness.log", "description": "harness step"}])


def test_a_sessions_step_runs_the_roles_that_programs_play(box):
    missions.set_up(box, reviewer=missions.APPROVE)
    missions.plan(box)
    assert call(box, "harness next --json").json == {"actions": [{"do": "step"}]}
    assert call(box, "harness step").out.splitlines()[-1] == "m1 complete"


def test_a_session_with_two_missions_drives_whichever_has_work(box, owned):
    missions.build(box, "T1")
    missions.plan(box, task("X"))
    typed(box, "resume", "m2")
    launch(box, "w1")
    assert call(box, "harness next --json").json == {"actions": [{"do": "step"}]}
    call(box, "harness step")
    assert missions.states(box, "m1") == {"T1": "in_review"}


def test_an_invalid_committed_config_leaves_the_commands_that_mend_it(box):
    box.commit({".harness/config.yaml": "version: 1\ngates: {a: {run: 'true'}, a: {run: 'true'}}\n"})
    box.write({".harness/config.yaml": "version: 1\ngates: {a: {run: 'true'}}\n"})
    command = "check --config .harness/config.yaml"
    assert box.hook("PreToolUse", tool_name="Bash", tool_input={"command": f"harness {command}"}).status == 0
    box.harness(*command.split(), env={"CLAUDECODE": "1"})
    assert "a person commits the fix on main" in box.harness("check", expect=2).err
