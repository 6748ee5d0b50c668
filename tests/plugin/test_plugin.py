"""The plugin as it ships."""

import json
import statistics

import pytest
import yaml

from harness import __version__
from plugin import examples, prompts, wiring
from support import tools
from support.host import Host
from support.tools import ROOT

# Nothing listens there: these commands need no model.
OFFLINE = {
    "ANTHROPIC_API_KEY": "dummy",
    "ANTHROPIC_BASE_URL": "http://127.0.0.1:9",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
}
CASES = sorted(path.parent.name for path in ROOT.glob("evals/*/case.yaml"))


def test_claude_code_validates_the_plugin_strictly(box):
    for target in (ROOT, ROOT / ".claude-plugin/plugin.json"):
        done = box.run([tools.claude(), "plugin", "validate", "--strict", target], env=OFFLINE)
        assert done.status == 0, done.text


def test_the_plugin_the_command_and_the_changelog_have_one_version():
    """Claude Code updates a plugin only when the version in its manifest changes."""
    assert json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"] == __version__
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


def test_the_plugin_has_none_of_the_faults_that_validation_misses():
    assert wiring.faults(ROOT) == []


def test_every_command_and_yaml_example_fits_the_real_cli_and_schemas():
    assert examples.faults(ROOT) == []


def test_always_on_context_is_at_most_2000_bytes(box):
    """Everything that the plugin adds to a session's first request: names, descriptions, tools and hooks' text."""
    box.opt_in({".harness/kb/all.md": "---\npaths: '**'\n---\nText.", ".harness/rules/all.md": "Text."})

    def lines(value):
        if isinstance(value, dict | list):
            return [line for part in (value.values() if isinstance(value, dict) else value) for line in lines(part)]
        return value.splitlines() if isinstance(value, str) else []

    def sent(host):
        host.run(lambda _: iter(["Hello"]), "Hello")
        return lines([host.last_model.first[part] for part in ("system", "messages", "tools")])

    without = set(sent(Host(box, plugin=None)))
    added = "".join(f"{line}\n" for line in sent(Host(box)) if line not in without)
    assert all(description in added for description in prompts.descriptions(ROOT).values())
    assert len(added.encode()) <= 2000, added


def test_the_median_skill_is_at_most_3_kb_and_none_is_over_6():
    sizes = {name: path.stat().st_size for name, path in prompts.skills(ROOT).items()}
    assert statistics.median(sizes.values()) <= 3000, sizes
    assert max(sizes.values()) <= 6000, sizes


def test_claude_code_loads_every_eval_case(box):
    # A ceiling of nothing loads and checks the cases, then runs none.
    options = ["--max-cost-usd=0", "--no-publish", "--trust-plugin", "--scaffold", f"--output-dir={box.folder / 'out'}"]
    command = [tools.claude(), "plugin", "eval", ROOT, *options, "--allow-tools", "Bash", "Write", "Edit"]
    done = box.run(command, env=OFFLINE)
    assert "cost ceiling" in done.text
    assert not [name for name in CASES if name in done.text], done.text


@pytest.mark.parametrize("case", CASES)
def test_an_eval_case_stages_its_project(box, case):
    folder = box.folder / "case"
    folder.mkdir()
    done = box.run(["bash", ROOT / "evals" / case / "scaffold.sh"], cwd=folder)
    assert done.status == 0, done.text
    if (folder / ".harness").exists():
        box.harness("validate", cwd=folder, expect=2 if case == "init-after-a-move" else 0)
    else:
        assert (folder / "bootstrap-harness.md").exists()


def test_the_rule_that_the_bootstrap_shows_refuses_the_regretted_command(box):
    blocks = prompts.code((ROOT / "bootstrap-harness.md").read_text())
    (example,) = [yaml.safe_load(block.text) for block in blocks if block.text.startswith("guard:")]
    box.opt_in(guard=example["guard"])
    for command, status in (("npm run db:reset", 2), ("npx prisma migrate reset --force", 2), ("npm run lint", 0)):
        done = box.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
        assert (done.status, "wipes shared data" in done.text) == (status, bool(status)), command
