"""Read CONTRACT.md: numbered, testable criteria, and whatever else its reader needs."""

from __future__ import annotations

import re

from harness.knowledge.outline import Passage, sections
from harness.system.documents.parsing import decode, parse_markdown
from harness.system.errors import BadInput
from harness.system.record import Json

MAX_CRITERIA = 60
# With the rest of the evaluator's brief, it must fit in the 30,000 characters that Claude Code shows of a command.
MAX_CHARACTERS = 16_000
_HEADINGS = ("criteria", "acceptancecriteria")
_NUMBER = re.compile(r"[\s>]*(\d{1,9})[.)](\s|$)")
_LOOKS_NUMBERED = re.compile(r"\W*[A-Z]{0,2}-?\d+([.):]|\W*$)")
_FORM = "Write each criterion as one item of a numbered list, as in '1. An empty cart totals 0.00.'"


def read(source: bytes, file: str) -> Json:
    """Its `file`, its `text`, and its `criteria` by number. Numbers may have gaps, so that a cut renames nothing."""
    document, body = parse_markdown(source, file, "contract")
    if len(body) > MAX_CHARACTERS:
        raise BadInput(f"{file} has {len(body):,} characters, and the limit is {MAX_CHARACTERS:,}. Split the feature.")
    lines = decode(source, file).split("\n")
    criteria: dict[str, str] = {}
    for section in sections(body, file, document.body_line):
        for passage in section.passages if section.key in _HEADINGS else []:
            numbered = _NUMBER.match(lines[passage.line - 1]) if passage.is_item else None
            if numbered is None and (passage.is_item or _LOOKS_NUMBERED.match(passage.text)):
                raise BadInput(f"{file}:{passage.line}: This would not be evaluated. {_FORM}")
            if numbered is None:
                continue
            if (number := str(int(numbered[1]))) in criteria:
                raise BadInput(f"{file}:{passage.line}: The number {number} appears twice. Give each its own.")
            if not passage.text:
                raise BadInput(f"{file}:{passage.line}: Criterion {number} is empty. Fill it in, or remove it.")
            criteria[number] = " ".join(passage.text.split())
        if section.key not in _HEADINGS and criteria and _continues(section.items, lines, criteria):
            raise BadInput(
                f"{file}:{section.line}: This heading ends the criteria, so those after it would not be evaluated. "
                "Start it with '###'."
            )
    if not criteria:
        raise BadInput(f"{file}:1: There are no criteria under a '## Criteria' heading. {_FORM}")
    if len(criteria) > MAX_CRITERIA:
        raise BadInput(f"{file} has {len(criteria)} criteria, and the limit is {MAX_CRITERIA}. Split the feature.")
    return {"file": file, "text": body, "criteria": criteria}


def quoted(text: str) -> str:
    """For a brief, so that the contract's headings are not taken for the brief's own."""
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n")) if text else ""


def _continues(items: list[Passage], lines: list[str], criteria: Json) -> bool:
    """Whether another section's list goes on counting from the criteria."""
    first = _NUMBER.match(lines[items[0].line - 1]) if items else None
    return first is not None and int(first[1]) > max(map(int, criteria))
