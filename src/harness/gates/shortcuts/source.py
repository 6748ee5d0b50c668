"""One parsed file, with what every rule asks of it."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from tree_sitter import Node

from harness.gates.shortcuts.shortcut import Kind, Shortcut
from harness.system.source_trees import COMMENTS, FUNCTIONS, Language, ancestors, parse, parts, text_of, walk

STRINGS = ("string", "template_string", "string_literal", "raw_string_literal", "interpreted_string_literal")
CALLS = ("call", "call_expression")
MAX_CODE = 300
_WRAPPERS = ("parenthesized_expression", "expression_statement", "expression_list", "literal_element")
_BLOCKS = ("block", "statement_block", "statement_list")
_RUST_TEST = re.compile(r"#\[(cfg\((all\()?test\b|(\w+::)?(test|rstest|bench)\b)")


class Source:
    def __init__(self, path: str, language: Language, text: str) -> None:
        self.path, self.language, self.text = path, language, text
        self.lines = text.split("\n")
        self.root = parse(language, text.encode(errors="replace"))
        self._by_type: dict[str, list[Node]] = defaultdict(list)
        for node in walk(self.root):
            self._by_type[node.type].append(node)

    def nodes(self, *types: str) -> list[Node]:
        """Those of these types, outside the tests that the file holds."""
        found = [node for name in types for node in self._by_type[name]]
        for test in self.inline_tests:
            found = [node for node in found if not test.start_byte <= node.start_byte < test.end_byte]
        return found

    @cached_property
    def inline_tests(self) -> list[Node]:
        found = [
            node for node in self._by_type["if_statement"] if field_text(node, "condition") == "(import.meta.vitest)"
        ]
        for attribute in self._by_type["attribute_item"]:
            item = marked_by(attribute)
            if item and item.type in ("mod_item", "function_item", "impl_item") and _RUST_TEST.match(tight(attribute)):
                found.append(item)
        return found

    @cached_property
    def comments(self) -> dict[int, list[Node]]:
        """By the row on which each ends."""
        rows = defaultdict(list)
        for comment in self.nodes(*COMMENTS):
            rows[row_of(comment) + text_of(comment).rstrip().count("\n")].append(comment)
        return dict(rows)

    def starts_its_line(self, node: Node) -> bool:
        return not self.lines[row_of(node)].encode(errors="replace")[: node.start_point[1]].strip(b" \t{")

    def shortcut(self, kind: Kind, node: Node, what: str, *, code: str = "", reason: str = "") -> Shortcut:
        what = " ".join(what.split())
        code = "".join((code or text_of(node)).split())[:MAX_CODE]
        return Shortcut(kind, self.path, row_of(node) + 1, what, code, name_of(function_around(node)), reason)


def row_of(node: Node) -> int:
    return node.start_point[0]


def tight(node: Node | None) -> str:
    """Its text without layout, and with one kind of quote."""
    return "".join(text_of(node).split()).replace("'", '"')


def field_text(node: Node, name: str) -> str:
    return tight(node.child_by_field_name(name))


def bare(node: Node) -> Node:
    """Without the brackets and other nodes that only wrap it."""
    while node.type in _WRAPPERS and len(inner := parts(node)) == 1:
        node = inner[0]
    return node


def statements(body: Node | None) -> list[Node]:
    """Those of a block. A lone statement or expression stands for itself."""
    found = [body] if body else []
    while len(found) == 1 and found[0].type in _BLOCKS:
        found = parts(found[0])
    return [bare(node) for node in found]


def result_of(statement: Node) -> Node:
    """What a `return` gives. Anything else stands for itself."""
    if statement.type in ("return_statement", "return_expression") and (values := parts(statement)):
        return bare(values[0])
    return statement


def function_around(node: Node) -> Node | None:
    return next((parent for parent in ancestors(node) if parent.type in FUNCTIONS), None)


def name_of(node: Node | None) -> str:
    """The name of a function or a value: its own, or the one that it is assigned to."""
    if node is None:
        return ""
    if own := field_text(node, "name"):
        return own
    holder = next((parent for parent in ancestors(node) if parent.type not in _WRAPPERS), node)
    names = (field_text(holder, name) for name in ("name", "left", "key", "pattern"))
    return next(filter(None, names), "").rpartition(".")[2]


def marked_by(attribute: Node) -> Node | None:
    """What a Rust attribute applies to."""
    item = attribute.next_named_sibling
    while item and item.type in ("attribute_item", *COMMENTS):
        item = item.next_named_sibling
    return item


def string_value(node: Node) -> str:
    quoted = re.fullmatch(r"""[a-zA-Z]*#*("{3}|'{3}|["'`])(.*)\1#*""", text_of(node), re.DOTALL)
    return re.sub(r"""\\(["'])""", r"\1", quoted[2]) if quoted else text_of(node)


def names_in(node: Node | None) -> set[str]:
    kinds = ("identifier", "self", "this", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
    return {text_of(each) for each in walk(node) if each.type in kinds} if node else set()


def operator_of(node: Node) -> str:
    """Empty unless it joins or compares two values."""
    if node.type not in ("comparison_operator", "boolean_operator", "binary_expression") or len(parts(node)) != 2:
        return ""
    return " ".join(text_of(child) for child in node.children if not child.is_named)
