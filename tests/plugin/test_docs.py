"""The manual names only what exists, and leaves out nothing that a user can type."""

import re

import pytest

from harness.system.documents.parsing import schema
from plugin import prompts, reference
from support.tools import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text()


def test_each_guarantee_names_tests_that_exist():
    source = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    guarantees = re.split(r"^\*\*\d\. ", page("guarantees.md"), flags=re.MULTILINE)[1:]
    assert len(guarantees) == 9
    for names in (re.findall(r"`(test_\w+)`", text) for text in guarantees):
        assert names and [name for name in names if f"def {name}(" not in source] == []


@pytest.mark.parametrize("path", reference.PAGES, ids=lambda path: path.name)
def test_the_reference_is_current(path):
    assert path.read_text() == reference.current(path), "Run scripts/reference"


def test_every_skill_and_agent_is_listed():
    skills = re.findall(r"`/harness:([\w-]+)", page("commands.md"))
    assert sorted(skills) == sorted(prompts.skills(ROOT))
    assert [name for name in prompts.agents(ROOT) if f"`{name}`" not in page("config.md")] == []


def undescribed(rules):
    for key, inner in rules.get("properties", {}).items():
        if "description" not in inner:
            yield key
        yield from undescribed(inner)
    for inner in (rules.get("items"), rules.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from undescribed(inner)


@pytest.mark.parametrize("name", ["config", "plan", "loop", "scenario"])
def test_every_key_is_described(name):
    root = schema(name)
    assert list(undescribed(root)) == []
    for definition, rules in root["$defs"].items():
        if definition in ("target", "field"):  # they repeat an element's keys
            assert set(undescribed(rules)) <= set(root["$defs"]["element"]["properties"])
        elif definition != "shape":  # JSON Schema's own keys
            assert list(undescribed(rules)) == []


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [path.name for path in ROOT.glob("docs/*.md") if f"(docs/{path.name}" not in readme] == []
