"""A page is a knowledge-base entry or a team rule: markdown that says which paths and roles it is for."""

from __future__ import annotations

import os
from pathlib import PurePosixPath
from typing import NamedTuple

from harness.system import globs
from harness.system.documents.parsing import parse_markdown
from harness.system.errors import BadInput
from harness.system.git import Repo
from harness.system.memo import remembered
from harness.system.text import one_line

KB = ".harness/kb"
RULES = ".harness/rules"
EVERYONE = "all"


class Page(NamedTuple):
    file: str
    title: str
    paths: list[str]  # empty means everywhere
    readers: list[str]
    body: str
    path_lines: list[int]  # where each of the paths is written
    body_line: int

    @property
    def is_rule(self) -> bool:
        return self.file.startswith(f"{RULES}/")

    def is_for(self, role: str) -> bool:
        return any(addresses(reader, role) for reader in self.readers)


def addresses(reader: str, role: str) -> bool:
    """`reviewer` stands for every `reviewer-*` too."""
    role = role.lower().removeprefix("harness:")
    return reader in (EVERYONE, role) or role.startswith(f"{reader}-")


def is_page(file: str) -> bool:
    name = PurePosixPath(file).name.lower()
    return file.startswith((f"{KB}/", f"{RULES}/")) and name.endswith(".md") and name != "readme.md"


def parse_page(source: bytes, file: str) -> Page:
    """`file` is the path from the repository's root, which says whether this is an entry or a rule."""
    is_rule = file.startswith(f"{RULES}/")

    document, body = parse_markdown(source, file, "rule" if is_rule else "entry")
    paths = [pattern.strip() for pattern in document.data.get("paths", [])]
    for number, pattern in enumerate(paths):
        if not globs.are_patterns(pattern):
            document.fail(("paths", number), f"'{pattern}' is not a pattern. Write it as in .gitignore, with '/'.")
    if not body:
        document.fail((), "There is no text. Write what an agent needs to know, or delete the file.")
    # A rule is for the role that its file, or its folder, is named after.
    default = PurePosixPath(PurePosixPath(file).parts[2]).stem if is_rule else EVERYONE
    readers = [name.lower().removeprefix("harness:") for name in document.data.get("for", [default])]
    title, paths = one_line(document.data.get("title", "")), [] if paths == ["**"] else paths
    lines = [document.line_of(("paths", number)) for number in range(len(paths))]
    return Page(file, title, paths, readers, body, lines, document.body_line)


def committed_pages(repo: Repo, commit: str) -> tuple[list[Page], list[str]]:
    """The pages in a commit, and what is wrong with those that cannot be read."""
    trees = repo.names("ls-tree", "--format=%(objectname)-%(path)", "--full-tree", commit, "--", KB, RULES)
    if not trees:
        return [], []
    key = "-".join(trees).replace(".harness/", "")
    pages, problems = remembered(repo.state / "pages", key, lambda: _read_pages(repo, commit))
    return [Page(*page) for page in pages], problems


def _read_pages(repo: Repo, commit: str) -> tuple[list[Page], list[str]]:
    pages, problems = [], []
    for file in filter(is_page, repo.files(commit, KB, RULES)):
        try:
            pages.append(parse_page(os.fsencode(repo.read(commit, file) or ""), file))
        except BadInput as error:
            problems.append(str(error))
    return pages, problems
