"""A solution file: what went wrong in one mission, and the lessons that it proposes."""

from __future__ import annotations

import os
import posixpath
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from harness.config.optin import CONFIG_PATH
from harness.knowledge.pages import KB, RULES, is_page
from harness.system import globs
from harness.system.documents.parsing import Document, parse_markdown
from harness.system.errors import BadInput
from harness.system.git import Repo

FOLDER = "docs/solutions"
HOMES = {"P0": KB, "P1": KB, "P2": RULES}
NO_TEXT = "Write what the next agent should do, or give `skip` with the reason to propose nothing."


@dataclass(frozen=True)
class Lesson:
    id: str
    severity: str = ""  # the worst of its findings
    findings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # it may come from these instead, such as a stall or a refusal
    found: str = ""  # the finding or the failure, in the record's words
    file: str = ""
    repeats: str = ""  # the earlier lesson that did not prevent it
    target: str = ""
    paths: list[str] = field(default_factory=list)
    text: str = ""
    check: dict[str, str] = field(default_factory=dict)  # forbid, run or refuse: code that stands in for the text
    skip: str = ""  # why it proposes nothing

    @property
    def mark(self) -> str:
        """Text that its target holds once it is applied."""
        return self.check.get("refuse", self.id) if self.check else self.text.split("\n")[0]

    @property
    def own_entry(self) -> str:
        """Where it goes instead, if it is for only some of the files that its target is for."""
        return f"{posixpath.dirname(self.target)}/{self.id}.md"


@dataclass(frozen=True)
class Solution:
    file: str
    document: Document
    lessons: list[Lesson]
    body: str

    @property
    def proposals(self) -> list[Lesson]:
        return [lesson for lesson in self.lessons if not lesson.skip]


def parse(source: bytes, file: str) -> Solution:
    document, body = parse_markdown(source, file, "solution")
    lessons: list[Lesson] = []
    for number, entry in enumerate(document.data.get("lessons", [])):
        lesson = Lesson(**_tidied(entry))
        if any(other.id == lesson.id for other in lessons):
            document.fail(("lessons", number, "id"), "Another lesson has this id. Give each its own.")
        if not lesson.skip and (problem := _problem(lesson)):
            document.fail(("lessons", number, problem[0]), problem[1])
        lessons.append(lesson)
    return Solution(file, document, lessons, body)


def _tidied(entry: dict[str, Any]) -> dict[str, Any]:
    entry = {key: value.strip() if isinstance(value, str) else value for key, value in entry.items()}
    check = {kind: value for kind, value in entry.get("check", {}).items() if value.strip()}
    target = CONFIG_PATH if check else posixpath.normpath(entry.get("target", ""))
    return entry | {"check": check, "target": target, "text": entry.get("text", "").removeprefix("- ")}


def _problem(lesson: Lesson) -> tuple[str, str] | None:
    if not (lesson.findings or lesson.failures):
        return "findings", "List the `findings` or the `failures` that it comes from."
    if lesson.findings and not lesson.severity:
        return "severity", "Give the severity of the worst of its findings."
    home = HOMES.get(lesson.severity) or (KB if lesson.target.startswith(f"{KB}/") else RULES)
    if not lesson.text:
        return "text", NO_TEXT
    if len(lesson.check) > 1:
        return "check", "Give only one of: forbid, run, refuse."
    if not lesson.check and not (lesson.target.startswith(f"{home}/") and is_page(lesson.target)):
        kind = "a knowledge-base entry" if home == KB else "a rule for an agent or a skill"
        return "target", f"A {lesson.severity or 'failure'} becomes {kind}. Name a .md file under {home}/."
    if not lesson.paths and home == KB and not lesson.check:
        return "paths", "Name the files whose tasks need this, or '**' for all of them."
    if not globs.are_patterns(*lesson.paths):
        return "paths", "Write each pattern as in .gitignore, with '/'."
    return None


def committed(repo: Repo, commit: str) -> list[Solution]:
    """Other tools keep files of their own in this folder, and those are passed over."""
    found = []
    listing = repo.attempt("grep", "-lzE", "^mission:", commit, "--", f":(top){FOLDER}/*.md").stdout
    for file in filter(None, (name.removeprefix(f"{commit}:") for name in listing.split("\0"))):
        with suppress(BadInput):
            found.append(parse(os.fsencode(repo.read(commit, file) or ""), file))
    return found
