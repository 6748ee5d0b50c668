"""A mission whose lead has gone quiet."""

import json
import os
import signal
import subprocess

from support import actors, missions, tools
from support.model import ApiError

NOTIFY = 'echo "$HARNESS_MESSAGE -> $HARNESS_COMMAND" >> "$OUT/notices"'
OUTAGE = ApiError(500, "api_error")


def notices(box):
    return (box.folder / "notices").read_text().splitlines()


def test_a_lead_that_dies_in_an_outage_is_woken_within_a_bound(box, host, set_up):
    set_up(budgets={"backoff": 0.01}, notify=NOTIFY, driver="lead")
    missions.plan(box)
    errors = [OUTAGE] * 7  # six tries, and then the news of the pause

    def main(said):
        if errors:
            yield errors.pop()
        yield from actors.handed_lead(said, [])

    with host.terminal(lambda opening: actors.cast(lambda: main(opening.prompt))(opening)) as terminal:
        terminal.type("/harness:resume")
        missions.until(lambda: (box.folder / "notices").exists() and "failed 6 times" in notices(box)[-1])
        missions.until(lambda: terminal.screen().count("API Error: 500") >= 7 and not errors)
        assert missions.status(box)["mission"]["state"] == "paused"
        terminal.type("/harness:resume m1")
        terminal.see("The mission has ended.")
    assert missions.states(box) == {"T1": "merged"}


def test_a_lead_that_dies_under_print_is_reported_with_the_way_on(box, host, set_up):
    set_up(notify=NOTIFY)
    missions.plan(box)
    host.run(lambda _: (error for error in [OUTAGE]), "/harness:resume")
    missions.until((box.folder / "notices").exists)
    (notice,) = set(notices(box))  # a hook that the host ends as it sends is followed by one that sends again
    assert "Nothing is driving m1" in notice and "500" in notice and notice.endswith("-> harness resume m1")
    assert "Go on: harness resume m1" in box.harness("status").out
    box.harness("resume")
    assert missions.status(box)["mission"]["reason"] == ""


def test_a_lead_is_missed_until_a_turn_ends_well_and_again_once_its_session_has_ended(box):
    missions.set_up(box, worker=None, notify=NOTIFY)
    missions.plan(box)
    box.hook("UserPromptExpansion", command_name="harness:resume")
    box.hook("StopFailure", error="invalid_request", last_assistant_message="Prompt is too long")
    assert "Prompt is too long" in missions.status(box)["mission"]["reason"]
    box.hook("Stop")
    assert missions.status(box)["mission"]["reason"] == ""
    box.hook("SessionEnd", reason="other")
    assert "too long" in notices(box)[0] and "session that drove it has ended" in notices(box)[1]


def test_turns_that_fail_during_a_back_off_use_up_no_tries(box):
    missions.set_up(box, worker=None, budgets={"backoff": 600})
    missions.plan(box)
    box.hook("UserPromptExpansion", command_name="harness:resume")
    event = json.dumps({"session_id": "s1", "cwd": str(box.root), "error": "server_error"})
    wake, attended = [tools.ROOT / "hooks/launch", "wake"], {"CLAUDE_CODE_SESSION_ATTENDED": "1"}
    sleeper = subprocess.Popen(wake, env=box.env | attended, stdin=subprocess.PIPE, text=True, start_new_session=True)
    try:
        sleeper.stdin.write(event)
        sleeper.stdin.close()
        missions.until(lambda: "will try to wake it" in missions.status(box)["mission"]["reason"])
        assert {box.run(wake, env=attended, stdin=event).status for _ in range(6)} == {0}
        assert missions.status(box)["mission"]["state"] == "running"
    finally:
        os.killpg(sleeper.pid, signal.SIGKILL)
        sleeper.wait()
