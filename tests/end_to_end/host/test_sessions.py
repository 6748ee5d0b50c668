"""Resuming, long gates, plain branches and installation, on the real Claude Code."""

import shutil

from support import actors, missions, tools
from support.actors import ok
from support.host import Host
from support.missions import task
from support.model import bash, tool


def test_a_new_session_is_told_the_checkpoints_next_action(box, host, set_up):
    set_up(["security"])
    missions.plan(box)
    missions.build(box, "T1")
    box.harness("step")
    first = "Start the agent harness:reviewer-security with the prompt: Review m1/T1 for security."
    assert f"## Next action\n\n- {first}" in (box.root / ".git/harness/m1/HANDOFF.md").read_text()

    def cast(opening):
        if "/harness:resume" in opening.prompt:
            assert f"Next:\n{first}" in opening.prompt
        return actors.cast(actors.lead)(opening)

    host.run(cast, "/harness:resume")
    assert (missions.states(box), missions.attempts(box)) == ({"T1": "merged"}, {"T1": 1})


def test_a_gate_outlasts_the_bash_tools_time_out(box, host, set_up):
    set_up(gates={"slow": {"run": "sleep 12"}})
    missions.plan(box)
    missions.build(box, "T1")
    host.run(actors.cast(actors.lead), "/harness:resume", env={"BASH_DEFAULT_TIMEOUT_MS": "8000"})
    assert missions.states(box) == {"T1": "merged"}
    assert "passed  slow" in box.harness("status", "T1").out


def follow_merge(command, again):
    """What `ship` and the `reviewer` agent do. Returns the last report."""
    heard = yield bash(command)
    while "awaits review" in heard.text:
        starts = [line.removeprefix("Start the agent ").split(" with the prompt: ") for line in heard.text.split("\n")]
        starts = [start for start in starts if len(start) == 2]
        if starts:
            yield from ok([actors.launch({"agent": agent, "task": "change", "prompt": text}) for agent, text in starts])
        yield "waiting"
        heard = yield bash(again)
    return heard.text


def test_ship_takes_a_change_typed_on_main_through_review_and_the_door(box, host, set_up):
    set_up(["security", "build"])
    box.write({"README.md": "fixed\n"})
    host.run(actors.cast(lambda: follow_merge('harness merge -m "Fix it"', "harness merge")), "/harness:ship")
    assert box.git("show", "main:README.md") == "fixed"
    missions.assert_tidy(box)


def test_the_reviewer_agent_fans_out_and_returns_one_merged_report(box, host, set_up):
    set_up(["security", "build"])
    box.git("switch", "-qc", "topic")
    box.commit({"new.txt": "new\n"})
    reports = []

    def reviewer(opening):
        severity = "P1" if "for security" in opening.prompt else "P2"
        yield from ok(actors.report(actors.ticket(opening), {"severity": severity, "summary": f"A {severity} fault."}))

    def coordinator():
        assert "a reviewer cannot merge" in (yield bash("harness merge")).text
        reports.append((yield from follow_merge("harness merge --dry-run", "harness merge --dry-run")))

    def main():
        yield tool("Agent", subagent_type="harness:reviewer", description="review", prompt="Review this branch.")

    def cast(opening):
        return coordinator() if "You get the change" in opening.system else actors.cast(main, None, reviewer)(opening)

    host.run(cast, "Review my branch.")
    assert "Findings: 0 P0, 1 P1, 1 P2" in reports[0]
    assert "new.txt" not in missions.on_main(box)


def test_clear_keeps_the_mission_and_a_typed_stop_ends_it(box, host, set_up):
    set_up(driver="lead")
    missions.plan(box)
    openings = []

    def cast(opening):
        openings.append(opening.prompt)
        yield f"reply {len(openings)}"

    with host.terminal(cast) as terminal:
        terminal.type("/harness:resume")
        terminal.see("done")  # the Stop hook blocked once, since a worker can start
        terminal.type("/clear")
        missions.until(lambda: "reply 1" not in terminal.screen()[-3000:])
        terminal.type("carry on")
        terminal.see("reply 2")
        terminal.type("/harness:stop")
        terminal.see("m1 is stopped")
    assert "You lead the harness mission m1" in openings[1]


def test_the_installed_plugin_runs_a_mission(box, tmp_path):
    source = tmp_path / "plugin source"
    files = box.git("-c", "safe.directory=*", "ls-files", "-co", "--exclude-standard", cwd=tools.ROOT).splitlines()
    for name in files:
        if (tools.ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(tools.ROOT / name, source / name)
    host = Host(box, plugin=None)
    for command in (["marketplace", "add", source], ["install", "harness@harness"]):
        done = box.run([host.claude, "plugin", *command])
        assert done.status == 0, done.text
    missions.set_up(box, worker=None)
    box.harness("init", "--yes")
    box.commit()
    host.run(actors.cast(lambda: actors.lead([task("T1")])), "/harness:mission build it")
    assert missions.states(box) == {"T1": "merged"}
