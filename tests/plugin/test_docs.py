"""The manual names only what exists, and leaves out nothing that a user can type."""

import re
from functools import cache
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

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


@pytest.mark.parametrize("name", ["config", "plan", "rubric", "loop", "scenario", "solution"])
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


@cache
def anchors(path):
    """As GitHub makes them from the headings."""
    tokens = MarkdownIt().parse(path.read_text())
    headings = [inline.content for opening, inline in pairwise(tokens) if opening.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links():
    """Each link in the markdown, and each page that a message or a prompt names, with its starting folder."""
    for path in [*prompts.pages(ROOT), ROOT / "CHANGELOG.md", *ROOT.glob("examples/*/README.md")]:
        for token in MarkdownIt().parse(path.read_text()):
            for child in token.children or []:
                target = child.attrGet("href") or child.attrGet("src")
                if target and ":" not in target:
                    yield path, path.parent, path.name + target if target.startswith("#") else target
    for pattern in ("src/**/*.py", "src/**/*.j2", "hooks/*.sh", "skills/**/*.md", "agents/*.md"):
        for path in ROOT.glob(pattern):
            for target in re.findall(r"\bdocs/[a-z-]{2,}\.md(?:#[\w-]+)?", path.read_text()):
                yield path, ROOT, target


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for source, folder, target in links():
        file, _, anchor = target.partition("#")
        if not (folder / file).exists() or (anchor and anchor not in anchors(folder / file)):
            broken.append(f"{source.relative_to(ROOT)}: {target}")
    assert broken == []
