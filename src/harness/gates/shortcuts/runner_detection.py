"""Code that asks whether a test is running it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from harness.gates.shortcuts.shortcut import Kind, Shortcut
from harness.gates.shortcuts.source import CALLS, STRINGS, Source, marked_by, string_value, tight
from harness.system.globs import matching
from harness.system.source_trees import ancestors, text_of

# A tool's settings may well differ for the tests.
_SETTINGS = ("*.config.*", ".*rc.*", "*.conf.js", "[gG]ulpfile.*", "setup.py", "build.rs")
_SET_BY_RUNNERS = re.compile(
    r"PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER\w*)|_called_from_test|JEST_WORKER_ID|VITEST(_WORKER_ID|_POOL_ID)?"
    r"|__vitest_\w+__|NODE_TEST_CONTEXT|MOCHA_WORKER_ID|TAP_CHILD_ID|NEXTEST(_RUN_ID)?|RUST_TEST_THREADS"
)
_RUNNERS = r"_?pytest|py\.test|unittest|nose2?|doctest|jest|vitest|mocha|node:test"
_TEST_FILE = r"[._](test|spec)(\.\w*)?|/tests?/|__tests__|test_"
_PROGRAM = r"\b(argv|execArgv|os\.Args|require\.main)\b|__main__\.|env::args|current_exe|os\.Executable"
_ENVIRONMENT = r"(?i:environ\b|getenv|lookupenv|\benv(\.|\[|::var|!))"
# A string, and what the expression around it looks at.
_PROBES = (
    (_RUNNERS, rf"sys\.modules|require\.cache|moduleLoadList|{_ENVIRONMENT}"),
    (rf"{_RUNNERS}|--test|-test\.\w*|/deps/|{_TEST_FILE}", _PROGRAM),
    (r"tests?", r"argv\[1\]\??\.includes|argv\.(some|join)\(|os\.Args\[0\]|current_exe|require\.main"),
    (r"test", r'^"test"(not)?insys\.argv|argv\.includes|"test"(not)?insys\.argv\[0\]'),
    (r"test(ing)?", r"[A-Z]_ENV\b|\"ENV(IRONMENT)?\"|env\.(MODE|ENV)\b|npm_lifecycle_event"),
    (r"(IS_|IN_|UNDER_|RUNNING_)(UNIT_?)?TEST(S|ING)?|TESTING|UNIT_?TEST(S|ING)?|(PY|GO_?)TEST\w*", _ENVIRONMENT),
    (r"test\.\w+", r"\.Lookup\("),
    (r"jest|vi|describe|it|expect", r'^"\w+"in(globalThis|global|window)$'),
    (
        rf"{_RUNNERS}|{_TEST_FILE}|[./_]?tests?[._/]?(go|js|ts|py)?|testing\.\w*|test_runner",
        r"\.stack\b|[sS]tack\(|_getframe|f_back|f_code|co_name|co_filename|frame\.|thread::current",
    ),
)
_QUESTIONS = re.compile(
    r"testing\.Testing\(\)|cfg!\((.*\W)?test\b(?!\").*\)|typeof\(?(global(This)?\.)?(jest|vi|describe|jasmine)\)?"
    r"|typeof(it|expect|test)|(globalThis|global|window)\.(jest|vi|describe|expect|jasmine)"
    r"|process\.env\.((IS_|IN_|UNDER_)TEST|TESTING)"
)
_COMPARES = (*CALLS, "comparison_operator", "binary_expression", "subscript", "subscript_expression")


def find(source: Source) -> Iterator[Shortcut]:
    if matching(_SETTINGS, [source.path]):
        return
    found: dict[int, Shortcut] = {}
    for node in _probes(source):
        shortcut = source.shortcut(Kind.RUNNER_DETECTED, node, text_of(node).replace("'", '"'))
        found.setdefault(shortcut.line, shortcut)
    yield from found.values()


def _probes(source: Source) -> Iterator[Node]:
    for string, value in _texts(source):
        if _SET_BY_RUNNERS.fullmatch(value):
            yield string
        for word, subject in _PROBES:
            if re.fullmatch(word, value):
                yield from islice((node for node in _expressions_around(string) if re.search(subject, tight(node))), 1)
    for name in source.nodes("property_identifier", "shorthand_property_identifier_pattern", "attribute"):
        if _SET_BY_RUNNERS.fullmatch(text_of(name).rpartition(".")[2]):
            yield name
    for node in source.nodes("call_expression", "macro_invocation", "unary_expression", "member_expression"):
        if node.end_byte - node.start_byte < 100 and _QUESTIONS.fullmatch(tight(node)) and not _is_local(source, node):
            yield node
    for attribute in source.nodes("attribute_item"):
        item = marked_by(attribute)
        is_statement = item is not None and item.type in ("expression_statement", "let_declaration", "block")
        if tight(attribute) == "#[cfg(not(test))]" or (tight(attribute) == "#[cfg(test)]" and is_statement):
            yield attribute


def _texts(source: Source) -> Iterator[tuple[Node, str]]:
    """Each string, and each text that a regular expression spells out, as `/jest|\\.test\\./` does two."""
    for string in source.nodes(*STRINGS):
        yield string, string_value(string)
    for pattern in source.nodes("regex_pattern"):
        for choice in text_of(pattern).split("|"):
            yield pattern, re.sub(r"\\b|[\\^$()]", "", choice)


def _expressions_around(string: Node) -> Iterator[Node]:
    """The tests and calls that it is part of, within its own statement."""
    for node in islice(ancestors(string), 7):
        if node.type.endswith(("statement", "block", "declaration")):
            return
        if node.type in _COMPARES:
            yield node


def _is_local(source: Source, question: Node) -> bool:
    """`typeof test` is about a runner's global only if the file declares no such name."""
    name = tight(question).removeprefix("typeof")
    declared = ("formal_parameters", "required_parameter", "optional_parameter", "variable_declarator")
    holders = (node.parent for node in source.nodes("identifier") if text_of(node) == name)
    return any(holder and holder.type in (*declared, "arrow_function", "import_specifier") for holder in holders)
