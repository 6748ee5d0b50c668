"""Each kind of fault, planted in a small sound plugin, is caught."""

import pytest

from plugin import examples, wiring
from support.repos import write_tree

LINE = 'exec "${CLAUDE_PLUGIN_ROOT}/hooks/launch" stop; trap { exit 0 }'
HANDLER = {"type": "command", "command": LINE}


def hooks(group=None, **changes):
    return {"hooks/hooks.json": {"hooks": {"Stop": [{"hooks": [HANDLER | changes], **(group or {})}]}}}


def agent(keys="", body="Work."):
    return {"agents/worker.md": f"---\nname: worker\ndescription: Works.\n{keys}\n---\n{body}\n"}


def skill(keys="", body="Go.", name="go"):
    return {f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: Goes.\n{keys}\n---\n{body}\n"}


def doc(language, text):
    return {"docs/page.md": f"```{language}\n{text}\n```\n"}


SOUND = {
    "hooks/launch": "#!/bin/sh\n",
    "src/harness/hooks/stop.py": "",
    **hooks(),
    **agent("tools: Bash, Agent(harness:worker)\nskills: [go]", "Use `harness:go`, then suggest /harness:stop."),
    **skill(body="Run `harness validate <the file>` and `harness guidance ROLE [PATH...] | head`."),
    **skill("disable-model-invocation: true", name="stop"),
    **doc("yaml", "gates:\n  lint: {run: ruff check .}"),
}
PLANTED = {
    "no executable script": hooks(command=LINE.replace("launch", "gone")),
    "no executable script ${CLAUDE_PLUGIN_ROOT}/hooks/launch": {"hooks/launch": "not executable"},
    "no handler stpo": hooks(command=LINE.replace("stop", "stpo")),
    "unknown key onFailur": hooks(onFailur="block"),
    "unknown key matchers": hooks({"matchers": "Bash"}),
    "unknown key isolaton": agent("isolaton: worktree"),
    "unknown key permissionMode": agent("permissionMode: plan"),
    "unknown key disable_model_invocation": skill("disable_model_invocation: true"),
    "repeated key tools": agent("tools: Read\ntools: Bash"),
    "unknown isolation work-tree": agent("isolation: work-tree"),
    "unknown tool Reed": agent("tools: Bash(git *), Reed"),
    "name is not other": {"agents/other.md": agent()["agents/worker.md"]},
    "skills/lost: no SKILL.md": {"skills/lost/skill.txt": ""},
    "cannot preload stop": agent("skills: [stop]"),
    "no agent or skill wroker": skill(body="Start `harness:wroker`."),
    "no agent or skill ghost": agent("tools: Agent(harness:ghost)"),
    "no skill worker": skill(body="Then type `/harness:worker`."),
    "the model cannot invoke stop": agent(body="Invoke `harness:stop`."),
    "no file steps.md": skill(body='Follow @"${CLAUDE_SKILL_DIR}/steps.md".'),
    "needs permission": skill(body="Read `${CLAUDE_PLUGIN_ROOT}/agents/worker.md` and follow it."),
    "no file gone.md": {"docs/page.md": "See [this](gone.md#top)."},
    "arguments are pasted": skill(body="Now !`harness validate $ARGUMENTS`"),
    "No such command 'valdiate'": skill(body="Run `harness valdiate`."),
    "--strict": agent(body="Run `git add . && harness validate --strict <file>`."),
    "No such command 'guide'": doc("console", "$ harness guide worker"),
    "gates.lint.rnu: Unknown key": doc("yaml", "gates:\n  lint: {rnu: ruff check .}"),
    "There is no gate 'x'": doc("yaml", "version: 1\ngates:\n  lint: {run: make, needs: [x]}"),
    "appears twice": doc("yaml", "setup: a\nsetup: b"),
    "not YAML": doc("yaml", "setup: a: b"),
    "path: Unknown key": doc("markdown", "---\ntitle: API\npath: src/**\n---\nText"),
    "missing key 'title'": doc("markdown", "---\n# .harness/specs/x/spec.md\nname: X\n---\nText"),
    "nonsense: Unknown key": doc("sh", "harness validate <<'EOF'\nnonsense: 1\nEOF"),
}


def audit(root, files):
    write_tree(root, SOUND | files)
    return wiring.faults(root) + examples.faults(root)


def test_a_sound_plugin_has_no_fault(tmp_path):
    assert audit(tmp_path, {}) == []


@pytest.mark.parametrize("expected", PLANTED)
def test_a_planted_fault_is_caught(tmp_path, expected):
    (fault,) = audit(tmp_path, PLANTED[expected])
    assert expected in fault
