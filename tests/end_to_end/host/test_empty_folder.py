"""From an empty folder to an app on main with two typed lines, on the real Claude Code in a terminal."""

import re

import yaml

from support import actors, missions, web
from support import new_project as new
from support.actors import ok
from support.model import bash, tool

MILESTONE = {"id": "M1", "title": "It counts", "needs": ["T1"]}
JOURNEY = """agent-browser open $HARNESS_URL
agent-browser find role button click --name Add --exact
agent-browser get text body
"""


def heredoc(command, body):
    return bash(f"{command} <<'EOF'\n{body}EOF")


def session(opening):
    assert "This is a new project" in opening.prompt and "A browser gate can run." in opening.prompt
    yield "Should it count down too?"  # the skill's own permission ends with this turn
    config = new.CONFIG | {"gates": new.CONFIG["gates"] | {"browser": new.BROWSER}}
    plan = {"title": "Counter", "config": config, "tasks": new.TASKS[:1], "milestones": [MILESTONE]}
    yield from ok(heredoc("harness plan -", yaml.safe_dump(plan, default_flow_style=None)))
    while "complete, " not in (yield "It is planned.").said:
        pass
    yield "The mission has ended."


def worker(opening):
    name, attempt, workspace, _ = yield from actors.claim(opening)
    files = new.SCAFFOLD | new.SCENARIO
    if attempt == 1:
        files["index.html"] = new.PAGE.format("")  # a dead button, which no unit test sees
    yield from ok([tool("Write", file_path=f"{workspace}/{path}", content=text) for path, text in files.items()])
    yield from ok(bash(f'git add -A && git commit -m "Build {name}" && harness check && harness submit {name}'))


def evaluator(opening):
    task = re.search(r"Evaluate (\S+):", opening.prompt)[1]
    assert "Count 1" in (yield from ok(heredoc(f"harness try {task}", JOURNEY)))
    answer = {"criteria": [{"id": "T1.1", "result": "pass", "runs": [1], "evidence": "It said Count 1."}]}
    yield from ok(heredoc(f"harness review {task}", yaml.safe_dump(answer)))


def cast(opening):
    if "You stand in for the person" in opening.system:
        return evaluator(opening)
    return actors.cast(lambda: session(opening), worker)(opening)


def test_one_sentence_and_one_approval_make_an_app(box, host):
    new.empty_folder(web.with_browser(box))
    with host.terminal(cast) as terminal:
        terminal.type("/harness:mission a counter")
        terminal.see("Should it count down too?")
        terminal.type("only up")
        terminal.see("+ gates.browser:")
        terminal.type("/harness:approve")
        terminal.see("You can leave.")
        missions.until(lambda: "The mission has ended." in terminal.screen() or host.last_model.errors, 600)
    assert missions.attempts(box)["T1"] == 2
    assert len(missions.events(box, "approval")) == 1
    assert (box.root / "index.html").read_text() == new.SCAFFOLD["index.html"]
    missions.assert_tidy(box)


def test_a_session_that_began_outside_git_leads_with_no_restart(box, host):
    new.empty_folder(box)
    ports = []

    def lead():
        said = (yield "It is planned.").said
        while "complete, " not in said:
            starts = re.findall(r"Start the agent (\S+) with the prompt: (.*)", said)
            calls = [actors.launch({"agent": agent, "task": "T1", "prompt": prompt}) for agent, prompt in starts]
            said = (yield calls or "waiting").said
            if move := re.search(r"stay there: (.*)", said):
                yield from ok(bash(move[1]))
                said = (yield calls).said
        yield "The mission has ended."

    def builder(opening):
        ports.append((yield from ok(bash("echo port=$PORT"))))
        yield from actors.worker(opening)

    with host.terminal(actors.cast(lead, builder)) as terminal:
        terminal.type("/harness:mission a counter")
        terminal.see("It is planned.")
        box.opt_in(gates={"lint": missions.NO_BAD}, driver="lead")
        missions.plan(box)
        terminal.type("/harness:approve")
        missions.until(lambda: "The mission has ended." in terminal.screen() or host.last_model.errors, 120)
    assert missions.states(box) == {"T1": "merged"} and missions.attempts(box) == {"T1": 1}
    assert re.search(r"port=\d+", ports[0])
