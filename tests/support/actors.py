"""Scripts that do what the plugin's agents are told to do."""

import json
import re

import yaml

from support.model import bash, tool


def ok(reply):
    """Make tool calls that have to work."""
    heard = yield reply
    while heard.text.startswith("Exit code 1\nbwrap: "):  # the host's sandboxes race each other as they start
        heard = yield reply
    assert not heard.failed, f"{reply} failed:\n{heard.text}"
    return heard.text


def launch(action):
    return tool("Agent", subagent_type=action["agent"], description=action["task"], prompt=action["prompt"])


def lead(tasks=None):
    """Store a plan if given one, then follow `next` for as long as the session lasts."""
    if tasks:
        plan = yaml.safe_dump({"title": "Test", "tasks": tasks}, sort_keys=False)
        stored = yield from ok(bash(f"harness plan - <<'EOF'\n{plan}EOF"))
        assert "permission prompt" not in stored, stored
    while True:
        actions = json.JSONDecoder().raw_decode((yield from ok(bash("harness next --json"))))[0]["actions"]
        calls = [launch(action) for action in actions if action["do"] == "agent"]
        if any(action["do"] == "step" for action in actions):
            calls.append(bash("harness step", run_in_background=True, timeout=7200000))
        if calls:
            yield from ok(calls)
        yield "waiting" if actions else "The mission has ended."


def handed_lead(said, turns):
    """Start the agents that harness hands over, and run nothing. `turns` gets the tasks of each request."""
    while True:
        starts = re.findall(r"Start the agent (\S+) with the prompt: (\w+ m\d+/(\w+).*)", said)
        turns.append([name for _, _, name in starts])
        calls = [launch({"agent": agent, "task": name, "prompt": prompt}) for agent, prompt, name in starts]
        said = (yield calls or ("The mission has ended." if "complete, " in said else "waiting")).said


def ticket(opening):
    return re.search(r"Run: harness \w+ (m\d+/[\w.-]+)", opening.prompt)[1]


def claim(opening):
    """Returns the task's id, the attempt, the workspace and the brief."""
    brief = opening.prompt
    if "Work only in" not in brief:
        brief = yield from ok(bash(f"harness claim {ticket(opening)}"))
    attempt, workspace = re.search(r"Attempt (\d+)", brief)[1], re.search(r"Work only in (.*)", brief)[1]
    return ticket(opening).partition("/")[2], int(attempt), workspace, brief


def deliver(name, workspace, files):
    yield from ok([tool("Write", file_path=f"{workspace}/{path}", content=text) for path, text in files.items()])
    yield from ok(bash(f'git add -A && git commit -m "Build {name}" && harness submit {name}'))


def worker(opening):
    name, attempt, workspace, _ = yield from claim(opening)
    yield from deliver(name, workspace, {f"{name}.txt": f"attempt {attempt}\n"})


def report(name, *findings):
    text = yaml.safe_dump({"verdict": "request_changes" if findings else "approve", "findings": list(findings)})
    return bash(f"harness review {name} <<'EOF'\n{text}EOF")


def reviewer(opening):
    assert "## Diff" in opening.system + opening.prompt
    yield "```yaml\nverdict: approve\n```"


def cast(main, worker=worker, reviewer=reviewer):
    """`main` takes no argument; the others take the conversation's opening."""

    def choose(opening):
        if "You build one task" in opening.system:
            return worker(opening)
        return reviewer(opening) if "You look for one kind of mistake" in opening.system + opening.prompt else main()

    return choose
