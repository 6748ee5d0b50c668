"""Transcripts as the hooks meet them: growing, cut short, and with lines of every kind."""

import json
import random
import re
from datetime import datetime, timezone

import pytest

from harness.agents import prices
from harness.config.settings import Config
from support import missions
from support.model import tool
from workflows.loops import audit


def line(name, output, model="claude-sonnet-5-6", at=None):
    message = {"id": name, "model": model, "content": [], "usage": {"input_tokens": 1000, "output_tokens": output}}
    stamp = at or datetime.now(timezone.utc).isoformat()
    return json.dumps({"type": "assistant", "timestamp": stamp, "message": message}) + "\n"


@pytest.fixture
def lead(box):
    """The transcript of a session that leads a mission."""
    missions.set_up(box, None, budgets={"dollars": 1})
    missions.plan(box)
    box.hook("UserPromptExpansion", command_name="harness:resume", command_args="")
    return box.home / "s1.jsonl"


def totals(box):
    return box.harness("receipt", "--json").json["totals"]


def test_however_a_transcript_is_cut_each_answer_counts_once(box, lead):
    rng = random.Random(8)
    noise = ['{"type":"user","usage":1}\n', 'not json "usage"\n', '["usage"]\n', '{"type":"assistant","usage":{}}\n']
    text = line("earlier", 10**6, at="2020-01-01T00:00:00.000Z")
    for number in range(30):
        text += "".join(line(f"msg{number}", output) + rng.choice(noise) for output in (1, 50, 100)[rng.randrange(3) :])
    blocks = 0
    for end in [*sorted(rng.sample(range(len(text)), 4)), len(text)]:
        lead.write_text(text[:end])
        blocks += '"block"' in box.hook("Stop").out
    assert (totals(box)["tokens"], totals(box)["dollars"]) == (33_000, pytest.approx(0.09))
    assert blocks == 1  # spending is not progress


def test_a_model_of_unknown_price_is_shown_as_unknown_and_still_meets_the_cap(box, lead):
    lead.write_text(line("a", 100, "claude-opus-9"))
    box.hook("Stop")
    assert (totals(box)["dollars"], totals(box)["tokens"]) == (None, 1100)
    lead.write_text(lead.read_text() + line("b", 9800) + line("c", 50_000, "claude-opus-9"))
    call = {"subagent_type": "harness:worker", "prompt": "Build m1/T1. Run: harness claim m1/T1"}
    refused = box.hook("PreToolUse", tool_name="Agent", tool_input=call, tool_use_id="t1")
    assert refused.status == 2 and "nothing new starts" in refused.err
    assert "cost $0.10 + unknown" in box.harness("receipt").out


def test_the_leads_own_exhausted_allowance_pauses_only_its_mission(box, lead):
    failure = {"error": "rate_limit", "last_assistant_message": "You've hit your limit, resets 3am"}
    box.hook("StopFailure", session="other", **failure)
    box.hook("StopFailure", error="server_error", last_assistant_message="API Error: 500")
    assert missions.status(box)["mission"]["state"] == "running"
    box.hook("StopFailure", **failure)
    assert "resets 3am" in (box.root / ".git/harness/m1/HANDOFF.md").read_text()
    assert [action["do"] for action in missions.actions(box)] == ["ask"]


def test_a_finished_mission_pays_for_nothing_that_the_session_does_next(box, lead):
    lead.write_text(line("during", 100))
    box.harness("stop")
    for name in ("next", "and next"):
        lead.write_text(lead.read_text() + line(name, 50_000))
        box.hook("PostToolBatch", env={"CLAUDE_CODE_SESSION_ID": "s1"}, tool_calls=[])
        box.hook("Stop")
        assert totals(box)["tokens"] == 1100


def test_a_session_with_no_mission_is_not_metered(box, lead):
    box.hook("PostToolBatch", session="other", env={"CLAUDE_CODE_SESSION_ID": "other"}, tool_calls=[])
    assert not (box.root / ".git/harness/meters").exists()


def test_the_price_list_is_the_hosts(box, host):
    listed = prices.PRICES.keys() - {"opus-3", "haiku-3"}  # it has no price for these
    full = [re.sub(r"([a-z]+)-(3.*)", r"\2-\1", name) for name in sorted(listed)]  # the version once came first
    names = [*(f"claude-{name}" for name in full), *prices.FAMILIES]
    agents = {name: {"description": "d", "prompt": "Priced.", "model": name, "tools": ["Read"]} for name in names}
    calls = [tool("Agent", subagent_type=name, description="d", prompt="p", run_in_background=False) for name in names]
    usage = {"input_tokens": 7, "cache_read_input_tokens": 100_000, "cache_creation_input_tokens": 5000}

    def cast(opening):
        yield "done" if "Priced." in opening.system else calls

    env = {"CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP": "1"}  # or it asks a newer model in place of Opus 4.1
    used = host.run(cast, "go", f"--agents={json.dumps(agents)}", usage=usage, env=env)["modelUsage"]
    config = Config.of("refs/heads/main", {"gates": {}})
    assert len(used) == len(listed)
    for model, told in used.items():
        answers = told["outputTokens"] / 100
        assert answers * prices.dollars(prices.known(config, model), usage | {"output_tokens": 100}) == pytest.approx(
            told["costUSD"]
        ), model


def test_in_a_session_only_a_typed_command_raises_the_cap(box, lead):
    lead.write_text(line("a", 200_000))
    box.hook("Stop")
    box.harness("step")

    def typed(attended):
        env = {"CLAUDE_CODE_SESSION_ATTENDED": attended}
        return box.hook("UserPromptExpansion", env=env, command_name="harness:resume", command_args="--dollars 5").json

    call = box.hook("PreToolUse", tool_name="Bash", tool_input={"command": "harness resume --dollars 5"}).json
    as_model = box.run(["sh", "-c", call["hookSpecificOutput"]["updatedInput"]["command"]], env={"CLAUDECODE": "1"})
    assert "the model cannot" in as_model.err and "no person present" in typed("0")["reason"]
    assert missions.status(box)["mission"]["state"] == "paused"
    lead.write_text(lead.read_text() + line("other work, during the pause", 900_000))
    assert "Start the agent harness:worker" in typed("1")["systemMessage"]
    box.hook("Stop")
    assert totals(box)["dollars"] == pytest.approx(2.002)


def test_a_loop_that_the_session_works_on_itself_is_ended_at_its_cap(box):
    missions.set_up(box)
    audit.freeze(box, budgets={"rounds": 2, "tokens": 5000})
    box.hook("UserPromptExpansion", command_name="harness:resume", command_args="")
    (box.home / "s1.jsonl").write_text(line("a", 9000))
    turns = [box.hook("PostToolBatch", env={"CLAUDE_CODE_SESSION_ID": "s1"}, tool_calls=[]).out for _ in range(5)]
    assert turns[:4] == [""] * 4 and json.loads(turns[4])["continue"] is False
    assert missions.status(box)["mission"]["reason"] == "It has reached its cap: 10,000 tokens of 5,000 tokens."
