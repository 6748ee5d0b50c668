"""The plugin's markdown: skills, agents and docs."""

import re
from dataclasses import dataclass
from functools import cache

import frontmatter
from markdown_it import MarkdownIt


@dataclass(frozen=True)
class Code:
    """A fenced block, or a span in backticks, whose language is None."""

    language: str | None
    text: str


def skills(root):
    return {path.parent.name: path for path in sorted(root.glob("skills/*/SKILL.md"))}


def agents(root):
    return {path.stem: path for path in sorted(root.glob("agents/*.md"))}


def pages(root):
    patterns = ("README.md", "bootstrap-harness.md", "agents/*.md", "skills/**/*.md", "docs/**/*.md", "evals/README.md")
    return [path for pattern in patterns for path in sorted(root.glob(pattern))]


def keys(path):
    return frontmatter.loads(path.read_text()).metadata


def is_hidden(skill):
    return keys(skill).get("disable-model-invocation") is True


def descriptions(root):
    """What the model is shown of each agent and skill in every session."""
    shown = [*agents(root).values(), *(path for path in skills(root).values() if not is_hidden(path))]
    return {
        str(path.relative_to(root)): keys(path).get("description", "") + keys(path).get("when_to_use", "")
        for path in shown
    }


@cache
def code(text):
    found = []
    for token in MarkdownIt("commonmark").enable("table").parse(re.sub(r"\A---\n.*?\n---\n", "", text, flags=re.S)):
        if token.type in ("fence", "code_block"):
            found.append(Code(token.info.strip(), token.content))
        found += [Code(None, child.content) for child in token.children or [] if child.type == "code_inline"]
    return found
