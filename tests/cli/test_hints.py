"""Each hint about how to go on is a command that works in the state that printed it."""

import re
import shlex
import signal
from pathlib import Path

import pytest

from support import missions
from workflows.loops import audit

HINT = re.compile(
    r"(?:[Gg]o on(?: with)?|Take it up again(?: with)?|Drive it|driving it|answer with|Take it over with"
    r"|Approve it|Try again|raises it with|another round with|Raise[\w ]*): +(harness .*)"
)


def follow(box, said):
    """Run hint after hint as a person would, until none is left. Returns the last answer."""
    assert HINT.search(said), said
    for _ in range(6):
        if not (hint := HINT.search(said)):
            return said
        for command in hint[1].split(" && "):
            done = box.person(*shlex.split(command)[1:], expect=None)
            assert done.status in (0, 3), f"{command}, after:\n{said}\nanswered:\n{done.text}"
        said = done.text.replace("\r", "")
    raise AssertionError(f"the hints go round in a circle:\n{said}")


def unapproved(box):
    missions.set_up(box, approvals={"plan": "human"})
    return missions.plan(box).out


def stopped_before_approval(box):
    unapproved(box)
    return box.person("stop").out


def stopped_with_held_work(box):
    missions.set_up(box, protect=["T1.txt"])
    missions.plan(box)
    box.harness("run", expect=3)
    box.person("stop")
    return box.person("approve", "m1/T1").out


def at_a_cap(box):
    missions.set_up(box, budgets={"agents": 1})
    missions.plan(box, missions.task("T1"), missions.task("T2", "T1"))
    box.harness("run", expect=3)
    return box.person("resume", expect=1).text


def out_of_repairs(box):
    missions.set_up(box, worker=f'[ "$HARNESS_ATTEMPT" = 2 ] && {missions.WORKER}', budgets={"repairs": 0})
    missions.plan(box)
    return box.harness("run", expect=1).out


def claimed_by_hand(box):
    missions.set_up(box)
    missions.plan(box)
    missions.claim(box, "T1")
    return box.harness("run", expect=1).err


@pytest.mark.parametrize(
    "state", [unapproved, stopped_before_approval, stopped_with_held_work, at_a_cap, out_of_repairs, claimed_by_hand]
)
def test_the_hints_lead_to_a_complete_mission(box, state):
    assert "complete" in follow(box, state(box))


def test_the_hints_lead_back_to_a_stopped_loop(box):
    missions.set_up(box)
    audit.freeze(box)
    assert "harness loop --check m1" in follow(box, box.person("stop").out)


def in_a_shell(box, said, cwd=None):
    """Run the hint as a session's Bash tool does: through the hook, in a shell that then asks where it is."""
    line = re.search(r"(?:Go on with|Then run|When they have finished, run): (.*)", said)[1]
    env = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}
    call = {"tool_name": "Bash", "tool_input": {"command": line}, "permission_mode": "auto"}
    answer = box.hook("PreToolUse", cwd=cwd, env=env, **call)
    assert answer.status == 0, answer.text
    script = answer.json["hookSpecificOutput"]["updatedInput"]["command"]
    done = box.run(["bash", "-c", f"{script} && pwd -P"], cwd=cwd, env={"CLAUDECODE": "1"})
    assert done.status == 0, f"{line}, after:\n{said}\nanswered:\n{done.text}"
    return done.text


def approved(box, *words, cwd=None):
    """What a typed /harness:approve answers, after the session's turn has ended."""
    box.hook("Stop", cwd=cwd)
    typed = {"command_name": "harness:approve", "command_args": " ".join(words)}
    env = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_PID": "1"}
    return box.hook("UserPromptExpansion", cwd=cwd, env=env, **typed).json["systemMessage"]


def test_the_hints_of_iterate_lead_to_the_merge_from_inside_its_worktree(box):
    missions.set_up(box)
    missions.call(box, "harness iterate Greet --plan 'Say hello.'")
    said = approved(box)
    place = Path(re.search(r"Work only in (.*)", said)[1])
    (place / "greeting.txt").write_text("hello\n")
    assert "Paused at work" in in_a_shell(box, said, place)
    assert "Paused at summary" in in_a_shell(box, approved(box, cwd=place), place)
    said = approved(box, cwd=place)
    assert "goes on to merge" in said
    in_a_shell(box, said, place)
    assert "greeting.txt" in missions.on_main(box) and not place.exists()


def test_the_hint_after_a_held_change_ships_it(box):
    missions.set_up(box, protect=["a.txt"])
    box.write({"a.txt": "a\n"})
    assert "/harness:approve m1/change" in missions.call(box, "harness merge -m Add").out
    in_a_shell(box, approved(box, "m1/change"))
    assert "a.txt" in missions.on_main(box)


def test_the_hint_after_an_approved_push_pushes(box):
    origin = missions.with_unpushed_merge(box)
    waiting = box.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git push"}, permission_mode="auto")
    in_a_shell(box, approved(box, waiting.err.split()[-1]))
    assert box.git("rev-parse", "main", cwd=origin) == box.git("rev-parse", "main")


def test_the_hint_after_an_approved_outside_action_takes_it(box):
    missions.set_up(box)
    sent = box.folder / "sent today"
    missions.call(box, f"harness act announce -- touch {shlex.quote(str(sent))}", expect=None)
    assert not sent.exists()
    in_a_shell(box, approved(box, "announce"))
    assert sent.exists()


def test_after_ctrl_c_the_next_worker_finds_the_edits_and_nothing_is_listed_as_kept(box):
    first = 'echo half > half.txt; touch "$OUT/began"; sleep 100'
    missions.set_up(box, worker=f'if [ -e "$OUT/began" ]; then cat > "$OUT/brief"; {missions.COMMIT}; else {first}; fi')
    missions.plan(box)
    run = missions.spawn(box, "run")
    missions.until((box.folder / "began").exists)
    run.send_signal(signal.SIGTERM)  # which harness takes as Ctrl-C, also where the tests ignore that
    summary = follow(box, run.communicate()[0])
    assert "half.txt" in missions.on_main(box) and "kept" not in summary
    brief = (box.folder / "brief").read_text()
    assert "It is staged here" in brief and "commits are here" not in brief
