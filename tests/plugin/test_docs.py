"""The manual names only what exists, and leaves out nothing that a user can type."""

import re

from harness.system.documents.parsing import schema
from support.tools import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text()


def test_each_guarantee_names_tests_that_exist():
    source = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    guarantees = re.split(r"^\*\*\d\. ", page("guarantees.md"), flags=re.MULTILINE)[1:]
    assert len(guarantees) == 9
    for names in (re.findall(r"`(test_\w+)`", text) for text in guarantees):
        assert names and [name for name in names if f"def {name}(" not in source] == []


def test_every_command_skill_agent_and_config_key_is_listed():
    names = [*ROOT.glob("src/harness/cli/commands/[a-z]*.py"), *ROOT.glob("skills/*"), *ROOT.glob("agents/*.md")]
    assert [path.stem for path in names if f"`{path.stem}`" not in page("commands.md")] == []
    assert [key for key in schema("config")["properties"] if f"`{key}`" not in page("config.md")] == []


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [path.name for path in ROOT.glob("docs/*.md") if f"(docs/{path.name}" not in readme] == []
