"""Which of the work's functions its tests have to reach, and which tests are its own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import basename

from tree_sitter import Node

from harness.gates import generated_files
from harness.gates.browser.changes import left_to_the_browser
from harness.gates.tests.changes import affected, blocks
from harness.gates.tests.changes.sides import SOURCE, Sides
from harness.gates.tests.reach.functions import Function, functions_in, tokens
from harness.gates.tests.results import Run, Test
from harness.system.globs import matching
from harness.system.source_trees import Language, language_of, text_of

MAX_FILES = 200
MAX_FILE_SIZE = 500_000
# Not the product's own code.
_LEFT_OUT = (
    *("vendor/", "third_party/", "node_modules/", "dist/", "/build/", "generated/", "*.d.ts", ".*/"),
    *("/docs/", "/doc/", "examples/", "example/", "benches/", "benchmarks/", "*.stories.*", "*.config.*"),
    *("/setup.py", "build.rs", *generated_files.NAMES),
)
_STARTED_BY_HAND = ("/scripts/", "/tools/", "migrations/", "/bin/")
_PLATFORM_FILE = re.compile(r"_(windows|darwin|\w*bsd|plan9|js|wasm|solaris|android|ios|arm|arm64|386)\.go$")
_ROUTINE = re.compile(r"__(repr|str|hash|del|dir|getstate|setstate|reduce)__|toString|(Go)?String|Error|Unwrap|fmt")
_EXPLAINED = re.compile(r"\bnot tested: *(\S+ \S+ .*)", re.I)


@dataclass(frozen=True)
class Subject:
    function: Function
    is_new: bool
    has_new_parameters: bool  # it was there before, and took others
    is_wiring: bool  # it was there before, and now uses a new function that is no mere helper
    branches: tuple[Node, ...]  # that the base does not have
    excuse: str  # why a test may be unable to reach it


def changed_source(sides: Sides) -> list[str]:
    """The product's files that the work adds or edits, in any language."""
    work = sides.work
    tests = {change.path for change in sides.changes if change.side != "shared"}
    paths = [path for path in work.repo.changed(work.base, work.head, "AM") if path.endswith(SOURCE)]
    return sorted(set(paths) - tests - set(matching(_LEFT_OUT, paths)))


def subjects(sides: Sides, paths: list[str]) -> list[Subject]:
    work = sides.work
    now = [function for path in paths for function in _functions(sides, work.head, path)]
    removed = work.repo.changed(work.base, work.head, "D")[:MAX_FILES] if now else []
    before = [function for path in (*paths, *removed) for function in _functions(sides, work.base, path)]
    unchanged = {(function.path, function.name, function.code) for function in before}
    present = {(function.path, function.name) for function in now}
    moved = {function.code for function in before if (function.path, function.name) not in present}
    names = {function.name for function in before}
    signatures = {(function.name, function.signature) for function in before}
    old_branches = {tokens(branch) for function in before for branch in function.branches()}
    changed = [each for each in now if (each.path, each.name, each.code) not in unchanged and each.code not in moved]
    arrived = new_entry_points(changed, before)
    pages = left_to_the_browser(work)
    # One that got shorter has only handed some of its code to the new function.
    lengths = {(function.path, function.name): len(function.code) for function in before}
    grown = [each for each in changed if len(each.code) >= lengths.get((each.path, each.name), 0)]
    return [
        Subject(
            function,
            is_new=function.name not in names,
            has_new_parameters=function.name in names and (function.name, function.signature) not in signatures,
            is_wiring=not arrived.isdisjoint(function.code) and function in grown,
            branches=tuple(branch for branch in function.branches() if tokens(branch) not in old_branches),
            excuse=_excuse(sides, function, pages),
        )
        for function in changed
    ]


def new_entry_points(changed: list[Function], before: list[Function]) -> set[str]:
    """The new functions that no other new one uses. The rest are helpers, often taken out of old code to share it."""
    old_names = {function.short_name for function in before}
    new = [function for function in changed if function.short_name not in old_names]
    helpers = {word for function in new for word in function.code if word != function.short_name}
    return {function.short_name for function in new} - helpers


def own_tests(sides: Sides, base: Run, head: Run, failing_first: list[Test]) -> list[Test]:
    """Those that the work adds, edits or mends. An old test is not one just because its file has a new import."""
    work = sides.work
    own = {
        test
        for test in affected.new_tests(sides, head)
        if test not in base.passed or sides.source_of(work.base, test) != sides.source_of(work.head, test)
    }
    own |= {test for test in failing_first if test not in base.passed}
    # An old test may also be edited through its data or a helper. Otherwise it fails first only because its package
    # does not compile without the work.
    if not own or any(each.side == "whole" and each.path not in sides.with_results for each in sides.changes):
        files = {file for file, _ in own}
        own |= {test for test in failing_first if test[0] not in files}
    return sorted(own)


def _functions(sides: Sides, commit: str, path: str) -> Iterator[Function]:
    language = language_of(path)
    text = sides.read(commit, path) if language else ""
    if not language or generated_files.has_banner(text):
        return
    holds_tests = any(change.path == path and change.side == "shared" for change in sides.changes)
    tests = [block for block in blocks.find(path, text) if block.kind != "doc"] if holds_tests else []
    spans = [range(text.count("\n", 0, each.start) + 1, text.count("\n", 0, each.end - 1) + 2) for each in tests]
    for function in functions_in(path, language, text.encode(errors="surrogateescape")):
        if not any(function.line in span for span in spans):
            yield function


def _excuse(sides: Sides, function: Function, pages: list[str]) -> str:
    path = function.path
    if explained := _EXPLAINED.search(function.comments):
        return f"its author says: {explained[1]}"
    if function.name in ("main", "init") or basename(path) == "__main__.py" or matching(_STARTED_BY_HAND, [path]):
        return "it is a script or a program's entry point"
    if _is_conditional(function) or "\n//go:build " in "\n" + sides.read(sides.work.head, path)[:2000]:
        return "it may exist only on another platform or in another build"
    if "." in function.name and _ROUTINE.fullmatch(function.short_name):
        return "it only describes or copies an object"
    if path in pages:
        return "a browser gate covers its file"
    if any(node.type.startswith("jsx_") for node in function.own_nodes):
        return "it draws a page"
    return ""


def _is_conditional(function: Function) -> bool:
    if function.language is Language.GO:
        return bool(_PLATFORM_FILE.search(function.path))
    node: Node | None = function.node
    while node:
        above = node.prev_named_sibling
        while above and above.type == "attribute_item":
            if text_of(above).startswith("#[cfg("):
                return True
            above = above.prev_named_sibling
        if node.type in ("if_statement", "except_clause"):
            return True
        node = node.parent
    return False
