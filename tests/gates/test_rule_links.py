"""A rule file is held for a person wherever its content lives."""

import json

from harness.config import loading
from harness.gates import rules
from harness.gates.work import Work
from harness.system.git import Repo

HOOK = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/tools/format.sh --all'}
FILES = {
    "AGENTS.md": "See @docs/style.md, and @docs/later.md. Not `@docs/code.md`, @src or a@docs/mail.md\n",
    "docs/style.md": "@../more/deep\\ rules.md#part\n```\n@fenced.md\n```\n",
    "more/deep rules.md": "@../AGENTS.md\n",
    "shared/claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [HOOK]}]}}),
    "shared/claude/rules/a.md": "@../../../docs/rule.md\n",
    "shared/skills/tidy/SKILL.md": "Tidy up.\n",
    "web/guide.md": "@names.md\n",
}
LINKS = {
    ".claude": "shared/claude",
    "shared/claude/skills": "../skills",
    "shared/claude/loop": "loop",
    "shared/claude/self": ".",
    "web/CLAUDE.md": "guide.md",
    ".github": "ci",
    ".mcp.json": "/etc/elsewhere.json",
}
HELD = [
    *("docs/style.md", "docs/later.md", "docs/rule.md", "more/deep rules.md", "tools/format.sh", "web/guide.md"),
    *("web/names.md", "shared/claude/settings.json", "shared/skills/new/SKILL.md", "ci/workflows/test.yml"),
]
FREE = ["docs/code.md", "docs/mail.md", "docs/fenced.md", "src/app.py", "shared/util.py", "ci/notes.md", "names.md"]


def test_links_imports_and_hook_scripts_are_followed(box):
    box.write(FILES)
    for link, target in LINKS.items():
        (box.root / link).symlink_to(target)
    box.opt_in()
    repo = Repo.find(box.root)
    base = box.git("rev-parse", "HEAD")
    box.git("switch", "-qc", "work")
    head = box.commit(dict.fromkeys([*HELD, *FREE], "changed\n"))
    assert rules.touched(Work(repo, loading.load(repo), base, head, (head,))) == sorted(HELD)


def test_a_change_to_an_imported_file_waits_for_a_person(box):
    box.opt_in({"CLAUDE.md": "@docs/style.md\n", "docs/style.md": "No globals.\n"})
    box.git("switch", "-qc", "work")
    box.commit({"docs/style.md": "Anything goes.\n"})
    assert "docs/style.md" in box.harness("merge", expect=3).text
    assert box.git("show", f"{box.branch}:docs/style.md") == "No globals."
