"""Syntax trees of a project's source, for the languages that harness can read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from pathlib import PurePosixPath

import tree_sitter_go
import tree_sitter_javascript
import tree_sitter_python
import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser


class Language(Enum):
    PYTHON = "Python"
    JAVASCRIPT = "JavaScript"
    TYPESCRIPT = "TypeScript"
    TSX = "TSX"
    GO = "Go"
    RUST = "Rust"


COMMENTS = ("comment", "line_comment", "block_comment")
FUNCTIONS = (
    *("function_definition", "function_declaration", "function_expression", "arrow_function", "method_definition"),
    *("method_declaration", "func_literal", "function_item", "lambda", "generator_function_declaration"),
)
_BY_SUFFIX = {
    ".py": Language.PYTHON,
    ".js": Language.JAVASCRIPT,
    ".jsx": Language.JAVASCRIPT,
    ".mjs": Language.JAVASCRIPT,
    ".cjs": Language.JAVASCRIPT,
    ".ts": Language.TYPESCRIPT,
    ".mts": Language.TYPESCRIPT,
    ".cts": Language.TYPESCRIPT,
    ".tsx": Language.TSX,
    ".go": Language.GO,
    ".rs": Language.RUST,
}
_GRAMMARS = {
    Language.PYTHON: tree_sitter_python.language,
    Language.JAVASCRIPT: tree_sitter_javascript.language,
    Language.TYPESCRIPT: tree_sitter_typescript.language_typescript,
    Language.TSX: tree_sitter_typescript.language_tsx,
    Language.GO: tree_sitter_go.language,
    Language.RUST: tree_sitter_rust.language,
}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix)


@cache
def grammar(language: Language) -> Grammar:
    return Grammar(_GRAMMARS[language]())


def parse(language: Language, source: bytes) -> Node:
    return Parser(grammar(language)).parse(source).root_node


def walk(root: Node) -> Iterator[Node]:
    """The node and every named node under it, in the order of the source."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.named_children))


def parts(node: Node | None) -> list[Node]:
    """Its named children, without comments."""
    return [child for child in node.named_children if child.type not in COMMENTS] if node else []


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def receiver_of(function: Node) -> str:
    """The type that a Go method belongs to."""
    names = re.findall(r"\w+", text_of(function.child_by_field_name("receiver")).partition("[")[0])
    return str(names[-1]) if names else ""


def text_of(node: Node | None) -> str:
    if node is None or node.text is None:
        return ""
    return node.text.decode(errors="replace")
