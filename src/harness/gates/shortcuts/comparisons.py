"""Equality that is defined so that a wrong value passes for the right one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from harness.gates.shortcuts.shortcut import Kind, Shortcut
from harness.gates.shortcuts.source import Source, name_of, names_in, operator_of, result_of, statements, tight
from harness.system.source_trees import FUNCTIONS, parts, walk

EQUALS = ("__eq__", "eq", "equals", "Equal", "Equals", "isEqual", "asymmetricMatch")
_DIFFERS = ("__ne__", "ne")
_ORDERINGS = ("<", "<=", ">", ">=")
_ANY_OF_ITS_TYPE = re.compile(r"isinstance\(\w+,\(?((int|float|str|bytes|list|dict|tuple|object)[,|]?)+\)?\)")


def find(source: Source) -> Iterator[Shortcut]:
    for function in source.nodes(*FUNCTIONS):
        name = name_of(function)
        if name not in (*EQUALS, "__contains__", *_DIFFERS) or not (body := function.child_by_field_name("body")):
            continue
        results = _results(body)
        always = "false" if name in _DIFFERS else "true"
        is_constant = bool(results) and all(_is_always(result, always) for result in results)
        if is_constant or (name in ("__eq__", "eq") and _only_orders(function, body)):
            yield source.shortcut(Kind.RIGGED_COMPARISON, function, name)


def _results(body: Node) -> list[Node]:
    returns = [node for node in walk(body) if node.type in ("return_statement", "return_expression")]
    return [result_of(node) for node in (*returns, *statements(body)[-1:])]


def _is_always(result: Node, value: str) -> bool:
    if value == "true" and operator_of(result) in ("or", "||"):
        return any(tight(side).lower() == value for side in parts(result))
    return tight(result).lower() == value or bool(_ANY_OF_ITS_TYPE.fullmatch(tight(result)))


def _only_orders(function: Node, body: Node) -> bool:
    """Whether its one comparison of the two values asks which is larger. A tolerance has both on one side."""
    values = names_in(function.child_by_field_name("parameters"))
    operators = []
    for node in walk(body):
        if (operator := operator_of(node)) in (*_ORDERINGS, "==", "!="):
            left, right = (names_in(side) & values for side in parts(node))
            if operator not in _ORDERINGS or (left and right and not left & right):
                operators.append(operator)
    return "self" in values and len(operators) == 1 and operators[0] in _ORDERINGS
