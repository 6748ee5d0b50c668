"""The places where a function gives a fixed answer for a fixed input: branches, switches and tables."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from harness.gates.shortcuts.source import (
    STRINGS,
    Source,
    bare,
    function_around,
    name_of,
    names_in,
    operator_of,
    result_of,
    statements,
    string_value,
    tight,
)
from harness.system.source_trees import FUNCTIONS, ancestors, parts, text_of, walk

Value = str | float
Values = frozenset[Value]

MAX_ROWS = 50  # a longer table is data
MAX_CONDITION = 1000  # characters
_NUMBERS = ("integer", "float", "number", "int_literal", "float_literal", "integer_literal")
_LISTS = ("list", "tuple", "set", "array", "array_expression", "tuple_expression", "literal_value")
_ASSIGNMENTS = (
    *("assignment", "assignment_expression", "assignment_statement", "short_var_declaration", "variable_declarator"),
    *("let_declaration", "var_spec", "const_item", "static_item", "for_statement", "for_in_statement", "range_clause"),
)
_BRANCHES = ("if_statement", "elif_clause", "if_expression", "ternary_expression")
_ARMS = ("case_clause", "switch_case", "expression_case", "match_arm")
_SWITCHES = ("match_statement", "switch_statement", "expression_switch_statement", "match_expression")
_EQUALITY_CALL = re.compile(r"(?i).*\b(equals?|isequal|deepequal|isDeepStrictEqual|equalfold|eq)")


class Function:
    def __init__(self, node: Node) -> None:
        self.node, self.name = node, name_of(node)
        listed = node.child_by_field_name("parameters") or node.child_by_field_name("parameter")
        self.parameters = names_in(listed) | names_in(node.child_by_field_name("receiver")) | {"this"}

    @cached_property
    def variables(self) -> set[str]:
        assigned = (_field(node, "left", "name", "pattern") for node in walk(self.node) if node.type in _ASSIGNMENTS)
        return self.parameters.union(*map(names_in, assigned))

    def is_fixed(self, node: Node) -> bool:
        return not names_in(node) & self.variables


@dataclass(frozen=True)
class Case:
    node: Node
    function: Function
    subject: Node | None  # what is compared. None for a table
    inputs: Values
    answer: Node


def values_in(node: Node) -> Values:
    """The strings and numbers that are written in it, whatever their quotes, type or sign."""
    found: set[Value] = set()
    for each in walk(node):
        if each.type in STRINGS:
            found.add(string_value(each))
        elif each.type in _NUMBERS:
            digits = re.fullmatch(r"-?(\d+(?:\.\d*)?)(?:[uif]\d+|[ui]size|n)?", text_of(each).replace("_", ""))
            found.add(float(digits[1]) if digits else text_of(each))
    return frozenset(found)


def groups(source: Source) -> list[list[Case]]:
    """The cases that belong together: those of one table, or of one function about one subject."""
    finder = _Finder(source)
    together = defaultdict(list)
    for case in finder.branches():
        together[case.function.node.id, tight(case.subject)].append(case)
    return [*together.values(), *finder.tables()]


class _Finder:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.functions = {node.id: Function(node) for node in source.nodes(*FUNCTIONS)}
        self.assigned = {
            tight(_field(node, "left", "name", "pattern")): value
            for node in source.nodes(*_ASSIGNMENTS)
            if (value := _field(node, "right", "value"))
        }

    def branches(self) -> Iterator[Case]:
        for node in self.source.nodes(*_BRANCHES, *_ARMS, "conditional_expression"):
            around = function_around(node)
            if around is None or around.id not in self.functions:
                continue
            function = self.functions[around.id]
            if node.type in _ARMS:
                yield from self._arm(node, function)
            elif node.type == "conditional_expression":
                yield from self._guarded(node, function, parts(node)[1], parts(node)[:1])
            elif condition := node.child_by_field_name("condition"):
                yield from self._guarded(node, function, condition, statements(node.child_by_field_name("consequence")))
        # As in: return text == "978-0" or checksum(text) == 0
        for node in self.source.nodes("return_statement"):
            around, result = function_around(node), result_of(node)
            if around and around.id in self.functions and operator_of(result) in ("or", "||"):
                function = self.functions[around.id]
                for subject, inputs in self._inputs(result, function):
                    yield Case(node, function, subject, inputs, node.children[0])

    def tables(self) -> Iterator[list[Case]]:
        for table in self.source.nodes("dictionary", "object", *_LISTS):
            entries = parts(table)
            if not 0 < len(entries) <= MAX_ROWS:
                continue
            rows = [parts(bare(entry)) for entry in entries if bare(entry).type in ("pair", "keyed_element", *_LISTS)]
            if len(rows) < len(entries) or any(len(row) != 2 for row in rows):
                continue
            keys = [values_in(key) or _bare_key(key) for key, _ in rows]
            for function in self._readers(table) if all(keys) else []:
                if function.is_fixed(table):
                    yield [Case(table, function, None, key, row[1]) for key, row in zip(keys, rows, strict=True)]

    def _readers(self, table: Node) -> Iterator[Function]:
        """The functions that look something up in it."""
        holder = next((node for node in ancestors(table) if node.type in (*_ASSIGNMENTS, *FUNCTIONS, "pair")), None)
        if holder is None or holder.type == "pair":
            return
        is_named = holder.type in _ASSIGNMENTS
        name = re.escape(tight(_field(holder, "left", "name", "pattern"))) if is_named else r"[})\]]"
        lookup = re.compile(rf"{name}(\[\s*[^\W\d]|\[[`(\[]|\.(get|find|iter)\(\s*[^\"'\s])|\b(in|of|range) &?{name}\b")
        around = function_around(table)
        for function in self.functions.values():
            if (around is None or around == function.node) and lookup.search(text_of(function.node)):
                yield function

    def _guarded(self, node: Node, function: Function, condition: Node, body: list[Node]) -> Iterator[Case]:
        if answer := _answer(body):
            for subject, inputs in self._inputs(condition, function):
                yield Case(node, function, subject, inputs, answer)

    def _arm(self, arm: Node, function: Function) -> Iterator[Case]:
        switch = next((node for node in ancestors(arm) if node.type in _SWITCHES), None)
        if switch is None or not parts(arm):
            return
        pattern, body = parts(arm)[0], _body_of(arm)
        subject = _field(switch, "subject", "value")
        if subject is None:
            yield from self._guarded(arm, function, pattern, body)
        elif (answer := _answer(body)) and ".." not in text_of(pattern):
            while pattern.type in ("case_pattern", "match_pattern") and len(parts(pattern)) == 1:
                pattern = parts(pattern)[0]
            is_choice = pattern.type in ("union_pattern", "or_pattern", "expression_list")
            for choice in parts(pattern) if is_choice else [pattern]:
                if inputs := values_in(choice):
                    yield Case(arm, function, bare(subject), inputs, answer)

    def _inputs(self, condition: Node, function: Function) -> list[tuple[Node, Values]]:
        """Each set of values for which the condition holds, with what it compares."""
        if condition.end_byte - condition.start_byte > MAX_CONDITION:
            return []
        condition = bare(condition)
        operator, sides = operator_of(condition), [bare(side) for side in parts(condition)]
        if operator in ("or", "||"):
            return [found for side in sides for found in self._inputs(side, function)]
        if operator in ("and", "&&"):
            left, right = (self._inputs(side, function) for side in sides)
            both = [(subject, ours | theirs) for subject, ours in left for _, theirs in right]
            return both[:MAX_ROWS] or left or right
        if operator == "in":
            return self._members(sides[0], sides[1], function)
        if callee := condition.child_by_field_name("function"):
            owner, sides = _field(callee, "object", "value", "operand"), parts(_field(condition, "arguments"))
            if owner and len(sides) == 1 and tight(callee).endswith((".includes", ".has", ".contains")):
                return self._members(sides[0], owner, function)
            if not _EQUALITY_CALL.fullmatch(tight(callee)):
                return []
            sides = [owner, *sides] if owner and len(sides) == 1 else sides
        elif operator not in ("==", "==="):
            return []
        fixed = [side for side in sides if function.is_fixed(side)]
        varying = [side for side in sides if side not in fixed]
        if len(fixed) == len(varying) == 1 and values_in(fixed[0]):
            return [(varying[0], values_in(fixed[0]))]
        return []

    def _members(self, subject: Node, collection: Node, function: Function) -> list[tuple[Node, Values]]:
        collection = self.assigned.get(text_of(collection), collection)
        listed = next((node for node in walk(collection) if node.type in _LISTS), None)
        if listed is None or not function.is_fixed(collection):
            return []
        return [(subject, values) for member in parts(listed) if (values := values_in(member))]


def _field(node: Node, *names: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)


def _bare_key(key: Node) -> Values:
    return frozenset([text_of(key)] if key.type == "property_identifier" else [])


def _body_of(arm: Node) -> list[Node]:
    """In JavaScript an empty case falls through to the next."""
    while len(parts(arm)) == 1 and arm.type == "switch_case" and arm.next_named_sibling:
        arm = arm.next_named_sibling
    return [statement for part in parts(arm)[1:] for statement in statements(part)]


def _answer(body: list[Node]) -> Node | None:
    """What a branch gives, if that is all that it does."""
    body = [statement for statement in body if statement.type != "break_statement"]
    if len(body) != 1:
        return None
    if body[0].type in _ASSIGNMENTS:
        return _field(body[0], "right", "value")
    result = result_of(body[0])
    is_failure = re.match(r"Err\(|panic|unreachable|raise |throw |.*\b(Errorf|errors\.New)\(", text_of(result))
    return None if is_failure or result.type.endswith("statement") else result
