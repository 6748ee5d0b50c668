"""A fix whose tests fail without it only because they import a new name.

Such a test cannot load on the base, whatever it asserts. So it is run once more, on the work's new definitions with
the old ones as they were.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from tree_sitter import Node

from harness.gates import overlay
from harness.gates.tests.changes.sides import Sides
from harness.gates.tests.reach.functions import tokens
from harness.gates.tests.results import Test
from harness.gates.tests.suite import Suite
from harness.system.source_trees import Language, language_of, parse, text_of
from harness.workspaces.provision import SetupFailed

# What only brings names in or hands them on, a docstring, and a Rust file's own tests.
_PLUMBING = re.compile(
    r"(import|from|package|(pub\S* )?(use|mod))\b|export [{*]|module\.exports = \{|__all__|#\[cfg\(test\)\]"
    r"|(const|let|var) [^=]*= require\(|\"{3}"
)
_HEADING = re.compile(r"(?:@.*\n)*((?:func \([^)]*\))?(?:pub\(\w+\))?[^=({:\n]*)")


@dataclass(frozen=True)
class Undone:
    text: str
    new_names: frozenset[str]


def needless_names(sides: Sides, tests: list[Test], named: Collection[str]) -> tuple[str, ...]:
    """The new names that the tests use, if they need nothing else of the work. `named` are the tests' words."""
    work = sides.work
    test_side = {change.path for change in sides.changes if change.side != "shared"}
    texts: dict[str, str] = {}
    new_names: set[str] = set()
    for path in work.changed:
        if path in test_side or path.endswith((".md", ".rst")):
            continue
        language, old, new = language_of(path), sides.read(work.base, path), sides.read(work.head, path)
        if not language or not (file := undone(language, old, new)):
            return ()
        new_names |= file.new_names
        if file.text != new:
            texts[path] = file.text
    # With nothing to undo, a missing function or setting may be all that there was to fix.
    if not texts or not (used := new_names.intersection(named)):
        return ()
    if not _all_pass(sides, overlay.with_files(work.repo, work.head, work.head, (), texts), tests):
        return ()
    return tuple(sorted(used))


def undone(language: Language, old: str, new: str) -> Undone | None:
    """`new`, with each definition that `old` has too as it was there. None if the work did more than that undoes."""
    source = new.encode(errors="surrogateescape")
    before, after = _definitions(language, old.encode(errors="surrogateescape")), _definitions(language, source)
    if any(len(nodes) != len(after.get(heading, [])) for heading, nodes in before.items()):
        return None
    added = {heading: nodes for heading, nodes in after.items() if heading not in before}
    if not all(_only_defines(node) for nodes in added.values() for node in nodes):
        return None
    pairs = [pair for heading, nodes in before.items() for pair in zip(nodes, after[heading], strict=True)]
    for was, now in sorted(pairs, key=lambda pair: -pair[1].start_byte):
        if tokens(was) != tokens(now):
            source = source[: now.start_byte] + (was.text or b"") + source[now.end_byte :]
    names = frozenset(name for heading in added for name in re.findall(r"[\w$]+", heading)[-1:])
    return Undone(source.decode(errors="surrogateescape"), names)


def _definitions(language: Language, source: bytes) -> dict[str, list[Node]]:
    """The statements at the top of a file, by their first words, such as `def total` or `export const LIMIT`."""
    found = defaultdict(list)
    for node in parse(language, source).named_children:
        if "comment" not in node.type and not _PLUMBING.match(text := text_of(node)):
            heading = _HEADING.match(text)
            found[heading[1].strip() if heading else ""].append(node)
    return dict(found)


def _only_defines(node: Node) -> bool:
    """Unlike a call, or a decorator that registers a function, which may themselves be the fix."""
    if node.type == "expression_statement":
        return bool(re.match(r"(exports\.)?\w+(:[^=]*)? = ", text_of(node)))
    return node.type.endswith(("_definition", "_declaration", "_item", "export_statement")) and not re.match(
        r"@|impl\b|func init\(", text_of(node)
    )


def _all_pass(sides: Sides, commit: str, tests: list[Test]) -> bool:
    try:
        run = Suite(sides.work, sides.gate).execute(commit, tests)
    except SetupFailed:
        return False
    return not run.failed and all(test in run.passed for test in tests)
