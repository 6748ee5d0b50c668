"""A markdown text as sections, list items and code spans, each with its line."""

from __future__ import annotations

from dataclasses import dataclass, field

from harness.system.errors import BadInput

MAX_CHARACTERS = 300_000


@dataclass
class Passage:
    """A paragraph, a table cell, or a list item with all that is nested in it."""

    line: int
    is_item: bool
    text: str = ""
    code: list[str] = field(default_factory=list)


@dataclass
class Section:
    heading: str
    line: int
    passages: list[Passage] = field(default_factory=list)
    subheadings: int = 0

    @property
    def key(self) -> str:
        return heading_key(self.heading)

    @property
    def items(self) -> list[Passage]:
        return [passage for passage in self.passages if passage.is_item]


def heading_key(heading: str) -> str:
    """The same for `Non-goals`, `**Non goals:**` and `3. Non-Goals`."""
    return "".join(filter(str.isalpha, heading.casefold()))


def sections(text: str, name: str, first_line: int = 1) -> list[Section]:
    """Split at `#` and `##` headings. The first section, which has no heading, is what precedes them."""
    from markdown_it import MarkdownIt  # noqa: PLC0415 - slow to load

    if len(text) > MAX_CHARACTERS:
        raise BadInput(f"{name} is longer than {MAX_CHARACTERS:,} characters, which no agent would read. Split it.")
    found = [Section("", first_line)]
    tokens = MarkdownIt("commonmark").enable("table").parse(text.replace("\xa0", " "))
    in_item = False
    for before, token in zip([None, *tokens], tokens, strict=False):
        section, line = found[-1], first_line + (token.map or [0])[0]
        if token.type.startswith("list_item") and token.level == 1:
            in_item = token.nesting == 1
            section.passages += [Passage(line, is_item=True)] if in_item else []
        elif before and before.type == "heading_open" and before.level == 0:
            if before.tag in ("h1", "h2"):
                found.append(Section(token.content, line))
            else:
                section.subheadings += 1
        elif token.type in ("inline", "fence", "code_block"):
            section.passages += [] if in_item else [Passage(line, is_item=False)]
            passage = section.passages[-1]
            passage.text = f"{passage.text} {token.content}".strip()
            passage.code += [child.content for child in token.children or [] if child.type == "code_inline"]
    return found
