"""The planning prompts' plumbing on the real Claude Code, under the permissions that `harness init` writes."""

import pytest

from support.host import Host
from support.model import bash, tool
from support.tools import ROOT

SPEC = "---\ntitle: Idea\n---\n## Prototype\nIt works.\n"


@pytest.fixture
def host(box):
    box.commit({"README.md": "hello\n", ".harness/rules/shape.md": "Ask about the treasurer.\n"})
    box.harness("init", "--yes")
    box.commit()
    return Host(box)


@pytest.mark.parametrize(("skill", "file"), [("init", "bootstrap-harness.md"), ("mission", "agents/lead.md")])
def test_a_skill_brings_the_whole_of_the_file_that_it_follows(host, skill, file):
    told = []

    def session(opening):
        told.append(opening.prompt)
        yield "done"

    host.run(session, f"/harness:{skill}")
    assert [line for line in (ROOT / file).read_text().splitlines() if line not in told[0]] == []


def test_init_does_what_it_prescribes_unasked_and_nothing_else(box, host):
    free = [".harness/kb/overview.md", ".harness/rules/worker.md", ".harness/scenarios/HP-home.scenario.md"]
    free += [".harness/specs/scaffold/spec.md", "AGENTS.md", "CLAUDE.md"]
    asked, config = [".harness/other.yaml", "src/app.py", ".claude/agents/mine.md"], box.root / ".harness/config.yaml"

    def session(opening):
        for command in ("git init -b main", "git log -1 -- .harness/kb"):
            yield bash(command)
        yield tool("Read", file_path=str(config))
        yield tool("Write", file_path=str(config), content=config.read_text() + "# Corrected.\n")
        for path in free + asked:
            yield tool("Write", file_path=str(box.root / path), content="- Amounts are cents.\n")

    denied = [call["tool_input"] for call in host.run(session, "/harness:init")["permission_denials"]]
    assert [call.get("file_path", call) for call in denied] == [str(box.root / path) for path in asked]
    assert all((box.root / path).exists() for path in free) and "# Corrected." in config.read_text()


def test_the_pilot_reaches_every_planning_skill_with_no_prompt(box, host):
    heard = {}

    def pilot(opening):
        assert "harness guidance pilot" in opening.system
        for name in ("brief", "shape", "design", "prototype", "ground"):
            heard[name] = (yield tool("Skill", skill=f"harness:{name}", args="idea")).said
        heard["rules"] = (yield bash("harness guidance shape")).text
        folder = (yield bash("harness prototype idea")).text.splitlines()[0].removeprefix("Work only in ")
        yield tool("Write", file_path=f"{folder}/spike.py", content="print(1)\n")
        yield tool("Write", file_path=str(box.root / ".harness/specs/idea/spec.md"), content=SPEC)
        heard["verdict"] = (yield bash("harness validate .harness/specs/idea/spec.md")).text

    result = host.run(pilot, "An idea", "--agent=harness:pilot", "--allowedTools=Edit(.harness/specs/**)")
    assert result["permission_denials"] == []
    assert "spec with prototype" in heard.pop("verdict")
    assert "Ask about the treasurer." in heard.pop("rules")
    assert all(f"harness guidance {name}" in text for name, text in heard.items())
    assert (box.root / ".claude/worktrees/prototype-idea/spike.py").exists()
