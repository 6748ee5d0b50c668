"""Check that entries, rules and AGENTS.md still fit the code, and will reach the agents that they are for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from harness.config.loading import in_working_tree
from harness.knowledge.citations import Tree
from harness.knowledge.guidance import BUDGET
from harness.knowledge.outline import sections
from harness.knowledge.pages import EVERYONE, Page, addresses, is_page, parse_page
from harness.system.documents.diagnosis import suggestion
from harness.system.documents.parsing import decode, read_bytes
from harness.system.errors import BadInput
from harness.system.places import plugin_root
from harness.system.text import count

AGENTS_LINES = 200
PAGE_BYTES = BUDGET // 2


def check_page(tree: Tree, source: bytes, file: str) -> str:
    page = parse_page(source, file)
    faults = []
    if (size := len(page.body.encode())) > PAGE_BYTES:
        faults.append(f"{file}: {size} bytes would crowd the rest out of a brief. Split it, at {PAGE_BYTES} or less.")
    for number, pattern in enumerate(page.paths):
        if not tree.index.matching([pattern.removeprefix("!")]):
            fix = "Give each pattern its own list item." if "," in pattern else "Correct it, or remove it."
            faults.append(f"{file}:{page.path_lines[number]}: '{pattern}' matches no file. {fix}")
    for section in sections(page.body, file, page.body_line):
        for passage in section.passages:
            fix = "Bring the text up to date, or run: /harness:init"
            faults += [f"{file}:{passage.line}: `{path}` does not exist. {fix}" for path in tree.vanished(passage)]
    _refuse(faults + _unread(tree, page))
    return f"rule for {', '.join(page.readers)}" if page.is_rule else "knowledge-base entry"


def check_agents_file(tree: Tree, source: bytes, file: str) -> str:
    text = decode(source, file)
    lines, faults = len(text.splitlines()), []
    if lines >= AGENTS_LINES:
        faults.append(
            f"{file} has {lines} lines, and every session pays for them. "
            f"Keep it under {AGENTS_LINES}: move what concerns one area to an entry in .harness/kb/."
        )
    faults += [
        f"{file}:{rule.line}: This rule does not say what earned it. End it with (YYYY-MM-DD: what happened)."
        for section in sections(text, file)
        if section.key == "earnedrules"
        for rule in section.items
        if not re.search(r"\d{4}-\d\d-\d\d\W+\w", rule.text)
    ]
    if not _is_imported(tree, file):
        faults.append(f"CLAUDE.md does not point to {file}. Add this line to it: @{file}")
    _refuse(faults)
    return count(lines, "line")


def all_faults(tree: Tree) -> Iterator[str]:
    """What is wrong with the pages and AGENTS.md in a working tree."""
    for file in tree.files:
        try:
            if check := check_page if is_page(file) else check_agents_file if file == "AGENTS.md" else None:
                check(tree, read_bytes(tree.repo.root / file), file)
        except BadInput as error:
            yield from str(error).splitlines()


def _is_imported(tree: Tree, file: str) -> bool:
    target = (tree.repo.root / file).resolve()
    return any(
        path.resolve() == target or re.search(rb"@[./]*AGENTS\.md", read_bytes(path))
        for path in (tree.repo.root / "CLAUDE.md", tree.repo.root / ".claude/CLAUDE.md")
        if path.is_file()
    )


def _unread(tree: Tree, page: Page) -> list[str]:
    """A rule under a misspelt name would reach nobody, and nobody would notice."""
    if page.readers == [EVERYONE]:
        return []
    known = _readers(tree)
    return [
        f"{page.file}: No agent or skill called '{reader}' reads rules. {suggestion(reader, known)} "
        "Rename the file, or name its readers with `for` in the frontmatter."
        for reader in page.readers
        if not any(addresses(reader, role) for role in known)
    ]


def _readers(tree: Tree) -> list[str]:
    names = {EVERYONE}
    for prompt in (*plugin_root().glob("skills/*/SKILL.md"), *plugin_root().glob("agents/*.md")):
        text = prompt.read_text(encoding="utf-8")
        names.update(re.findall(r"harness guidance ([a-z-]+)", text))
        if prompt.parent.name == "agents" and re.search(r"harness (brief|claim)", text):
            names.add(prompt.stem)
    with suppress(BadInput):  # the config's faults are reported as its own
        config = in_working_tree(tree.repo)
        names.update(config.roles, (gate.agent for gate in config.review_gates))
    return sorted(names)


def _refuse(faults: list[str]) -> None:
    if faults:
        raise BadInput("\n".join(faults))
