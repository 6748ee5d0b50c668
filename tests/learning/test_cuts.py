"""Shortening an instruction file."""

import os
import subprocess
import sys

import pytest

from harness.learning import cuts
from support import missions, tools

LONG = """\
# Working here

It is really very important that you should always remember to run `make check` before each commit.
Please keep in mind that you must never edit a migration in db/migrations/ after it has merged.
Requests time out after 30 seconds, and we retry them two times. Do not use mocks. Do not use sleep.

```sh
make db
```
"""
SHORT = """\
# Working here

Run `make check` before each commit. Don't edit merged migrations in db/migrations/.
Requests time out after 30 seconds, with 2 retries. Never use mocks or sleep.

```sh
make db
```
"""


@pytest.mark.parametrize(
    ("old", "new", "loss"),
    [
        ("", "", None),
        ("`make check`", "make check", "the code `make check` is lost"),
        ("make db", "make", "the code `make db` is lost"),
        (" in db/migrations/", "", "the path `db/migrations/` is lost"),
        ("30 seconds", "3 seconds", "the number `30 s` is lost"),
        ("30 seconds", "30 minutes", "the number `30 s` is lost"),
        ("30 seconds", "30s", None),
        ("migrations in db/migrations/.", "migrations. See db/migrations/.", "never edit a migration"),
        (", with 2 retries", "", "the number `2` is lost"),
        ("Don't edit", "Edit", "never edit a migration"),
        (" or sleep", "", "Do not use sleep"),
        (" or sleep", ". Use sleep", "Do not use sleep"),
        ("Run `make", "Never run `make", "is new"),
        ("# Working", "---\npaths: '**'\n---\n# Working", "the frontmatter is changed"),
    ],
)
def test_what_a_cut_may_not_lose(old, new, loss):
    found = cuts.losses(LONG, SHORT.replace(old, new))
    assert any(loss in each for each in found) if loss else found == []


def test_only_a_sentence_with_no_counterpart_is_named():
    assert cuts.left_out(LONG, SHORT) == []
    rule = "Run the linter before each commit."
    assert rule in cuts.left_out(LONG.replace("Requests", f"{rule} Requests"), SHORT)
    assert cuts.left_out(f"{LONG}\n- Ask before adding a dependency\n", SHORT) == ["Ask before adding a dependency"]


def test_no_markdown_of_this_project_loses_anything_by_staying_the_same():
    for path in (*tools.ROOT.glob("agents/*.md"), *tools.ROOT.glob("skills/*/SKILL.md")):
        assert cuts.losses(path.read_text(), path.read_text() + "\n") == []


@pytest.fixture
def counting(box):
    """The tokenizer, installed as on a user's first cut, while the registry settings are at hand."""
    program = "from harness.learning import tokenizer; tokenizer.count('x'); print(tokenizer.folder())"
    env = tools.installer_env() | {"HARNESS_CACHE": str(tools.CACHE), "PYTHONPATH": str(tools.ROOT / "src")}
    env["HF_HOME"] = str(tools.CACHE / "huggingface")
    folder = subprocess.check_output([sys.executable, "-c", program], env=env, text=True).strip()
    (box.folder / "cache/checkouts").mkdir()
    (box.folder / "cache/checkouts" / os.path.basename(folder)).symlink_to(folder)
    missions.set_up(box, files={"AGENTS.md": f"{LONG}Sign your commits.\n"})
    return box


def test_a_cut_needs_a_real_saving_and_then_a_person(counting):
    def cut(text, expect, file="AGENTS.md", **options):
        return counting.harness("apply", file, "--shorter", "-", stdin=text, expect=expect, **options).text

    clipped = LONG.replace("important", "imprtnt").replace("remember", "rmmbr").replace("before", "b/f")
    assert len(clipped) < len(LONG) and "saves nothing" in cut(clipped, 1)
    assert "`30 s` is lost" in cut(SHORT.replace("30", "some"), 1)
    cut(SHORT, 2, file="README.md")
    cut("", 2)
    assert "HARNESS_TOKENIZER" in cut(SHORT, 2, env={"HARNESS_TOKENIZER": "missing.json"})
    assert counting.git("branch", "--format=%(refname:short)") == "main"
    said = cut(SHORT, 3)
    assert (
        "counted with the tokenizer of HuggingFaceTB/SmolLM2" in said and "shorter file:\n- Sign your commits." in said
    )
    assert (counting.root / "AGENTS.md").read_text().startswith(LONG)
    counting.person("approve")
    counting.harness("run")
    assert (counting.root / "AGENTS.md").read_text() == SHORT
