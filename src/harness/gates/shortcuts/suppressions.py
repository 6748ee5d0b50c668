"""Comments and attributes that silence a linter, a type checker or a coverage tool, and the reasons given for them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from harness.gates.shortcuts.shortcut import Kind, Shortcut
from harness.gates.shortcuts.source import Source, row_of, tight
from harness.system.source_trees import COMMENTS, Language, ancestors, text_of

_RULES = r"[\w@/.-]*\w(?:\s*,\s*[\w@/.-]*\w)*"
_CODES = r"[A-Z]+\d+(?:[,\s]+[A-Z]+\d+)*"
_IN_BRACKETS = r"(?:\s?\[[^\]]*\])?"
_DIRECTIVES = (
    # Python
    rf"(?:(?:ruff|flake8)\s*:\s*)?(?i:noqa)\b(?:\s*:?\s*{_CODES})?",
    rf"(?:type|pyright|ty|pyrefly|zuban|ruff)\s*:\s*(?:ignore-errors|file-ignore|ignore|disable)\b{_IN_BRACKETS}",
    rf"pyre-(?:ignore-all-errors|ignore|fixme|unsafe){_IN_BRACKETS}",
    r"pyright\s*:\s*(?:basic|.*=\s*(?:false|none))",
    rf"mypy\s*:\s*(?:ignore|disable|allow|no)[\w-]+(?:\s*=\s*\"?{_RULES}\"?)?",
    rf"(?:pylint|pytype)\s*:\s*(?:skip-file|disable[\w-]*(?:\s*=\s*{_RULES})?)",
    r"(?i:pragma[:\s]\s*no\s*(?:cover|branch))",
    # JavaScript and TypeScript
    rf"(?:es|ox)lint-disable(?:-next-line|-line)?(?:\s+(?!-){_RULES})?",
    r"eslint\s+[\w@/\"-]+\s*:\s*\[?[\"']?(?:off|0|warn|1)\b.*?(?=--|\*/|$)",
    r"biome-ignore(?:-all|-start)?\s+(?!format)[\w/()]+",
    r"deno-(?:lint|coverage)-ignore(?:-file|-start)?(?:\s+\w+-[\w-]+)*",
    r"tslint:disable[\w:-]*(?:\s+\w+-[\w-]+)*|jshint\s+ignore:(?:line|start)",
    rf"@ts-(?:ignore|expect-error|nocheck)\b|\$Flow(?:FixMe|ExpectedError|Ignore){_IN_BRACKETS}",
    r"(?:istanbul|[cv]8|node:coverage)\s+(?:ignore|disable)\b(?!\s+(?:stop|end))"
    r"(?:\s+(?:next|if|else|file|start)\b)?(?:\s+\d+)?",
    rf"Stryker\s+disable(?:\s+next-line)?\s+{_RULES}",
    # Go
    rf"nolint\b(?:\s*:\s*{_RULES})?|lint:(?:file-)?ignore\s+{_RULES}|revive:disable[\w:,-]*|coverage-ignore\b",
    # Any language
    rf"(?:nosec|gosec:disable)\b(?:[:\s]+{_CODES})?|nosemgrep\b(?::\s*{_RULES})?|NOSONAR\b",
    r"(?:LCOV|GRCOV|GCOVR)_EXCL_(?:BR_)?(?:LINE|START)",
)
# A tool obeys one only at the start of a comment, or of a comment within it. Elsewhere it is being talked about.
_DIRECTIVE = re.compile(rf"(?:#|//|/\*|^\s*\*)[\s*!/]{{0,9}}({'|'.join(_DIRECTIVES)})", re.MULTILINE)
_ATTRIBUTE = re.compile(
    r"#!?\[(cfg_attr\(.*,)?(allow\(|expect\(|coverage\(off\)|no_coverage|mutants::skip|cfg\(not\((tarpaulin|coverage))"
    r"|@(\w+\.)?no_type_check$"
)
_ATTRIBUTE_REASON = re.compile(r',?\s*reason\s*=\s*"(.*)"\s*,?\s*', re.DOTALL)
_NEVER_RUN_BY_TESTS = re.compile(r"\s*(if (\w+\.)?TYPE_CHECKING|if __name__ ==|raise NotImplementedError|@overload)")
_SAYS_NOTHING = re.compile(
    r"todo|fixme|xxx|hack|ignored?|ignoring|silenced?|suppress(ed)?|swallow(ed)?|errors?|exceptions?|warnings?"
    r"|lint(er)?|do|nothing|no|op|noop|empty|the|it|this|any|all|preserve|fmt|skip|prettier",
    re.IGNORECASE,
)


def find(source: Source) -> Iterator[Shortcut]:
    for comment in source.nodes(*COMMENTS):
        for directive in _DIRECTIVE.findall(text_of(comment)):
            if not (directive.startswith("pragma") and _is_never_run(source, comment)):
                code, reason = _silenced(source, comment), reason_near(source, comment)
                yield source.shortcut(Kind.SUPPRESSION, comment, directive, code=code, reason=reason)
    for mark in source.nodes("attribute_item", "inner_attribute_item", "decorator"):
        if _ATTRIBUTE.match(tight(mark)):
            given = _ATTRIBUTE_REASON.search(text_of(mark))
            reason = given[1] if given and _says_something(given[1]) else reason_near(source, mark)
            what = _ATTRIBUTE_REASON.sub("", text_of(mark))
            yield source.shortcut(Kind.SUPPRESSION, mark, what, code=_silenced(source, mark), reason=reason)


def reason_near(source: Source, node: Node) -> str:
    """What a comment says inside the node, at the end of its lines, or just above it."""
    first = row_of(node)
    rows = range(first, first + text_of(node).rstrip().count("\n") + 1)
    own = [comment for row in rows for comment in source.comments.get(row, [])]
    return _reason_in(own) or reason_above(source, node)


def reason_above(source: Source, node: Node) -> str:
    row = row_of(node) - 1
    while row >= 0 and source.lines[row].lstrip().startswith("#["):
        row -= 1
    # In Go a plain comment above a declaration is its documentation.
    if source.language == Language.GO and not source.lines[row_of(node)].startswith(("\t", " ")):
        return ""
    above = [comment for comment in source.comments.get(row, []) if source.starts_its_line(comment)]
    return _reason_in(
        comment
        for comment in above
        if not text_of(comment).startswith(("///", "//!", "/**", "#!")) and not _DIRECTIVE.search(text_of(comment))
    )


def _reason_in(comments: Iterable[Node]) -> str:
    texts = (_DIRECTIVE.sub("", text_of(comment)).strip(" \t\r\n#/*-:") for comment in comments)
    return next(filter(_says_something, texts), "")


def _says_something(text: str) -> bool:
    return any(not _SAYS_NOTHING.fullmatch(word) for word in re.findall(r"[^\W\d_]{2,}", text))


def _is_never_run(source: Source, comment: Node) -> bool:
    """Whether the code itself says why no test covers it."""
    branches = (node for node in ancestors(comment) if node.type == "if_statement")
    return any(_NEVER_RUN_BY_TESTS.match(source.lines[row_of(node)]) for node in (comment, *branches))


def _silenced(source: Source, mark: Node) -> str:
    """The line of code that it applies to."""
    row = row_of(mark)
    if source.starts_its_line(mark):
        below = source.lines[row + text_of(mark).rstrip().count("\n") + 1 :]
        return below[0] if below and below[0].strip() else source.path
    return source.lines[row].replace(text_of(mark), "")
