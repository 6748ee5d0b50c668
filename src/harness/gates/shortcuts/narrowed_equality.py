"""Equality that stops looking at a field, so that the tests no longer see a wrong value there."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from harness.gates.shortcuts.comparisons import EQUALS
from harness.gates.shortcuts.shortcut import Kind, Shortcut
from harness.gates.shortcuts.source import Source, field_text, marked_by, name_of, tight
from harness.gates.shortcuts.suppressions import reason_near
from harness.system.source_trees import FUNCTIONS, ancestors, parts, receiver_of, text_of, walk

_CLASSES = ("class_definition", "class_declaration")
_TYPES = (*_CLASSES, "struct_item", "type_spec")
_OWN_FIELD = re.compile(r"\b(?:self|this)\.(#?\w+)\s*=[^=]")
_LEFT_OUT = re.compile(r"\b(compare|eq)=False")
# With these, equality may look at fields that it does not name.
_DELEGATES = re.compile(r"\b(self|this|super\(?\)?)\.\w+\(|\(\s*[*&]?(self|this)\s*[,)]|__dict__|DeepEqual")


@dataclass(frozen=True)
class Equality:
    fields: frozenset[str]
    compared: frozenset[str]
    node: Node  # what decides which are compared


def may_apply(source: Source) -> bool:
    return any(each.compared < each.fields for each in _equalities(source).values())


def find(before: Source, after: Source) -> Iterator[Shortcut]:
    earlier = _equalities(before)
    for name, now in _equalities(after).items():
        was = earlier.get(name)
        # Equality that names no field, or a new one, has found another way to compare them.
        is_narrower = was is not None and frozenset() < now.compared < was.compared
        if was and is_narrower and (dropped := (was.compared & now.fields) - now.compared):
            what = ", ".join(f"{name}.{field}" for field in sorted(dropped))
            yield after.shortcut(Kind.NARROWED_EQUALITY, now.node, what, reason=reason_near(after, now.node))


def _equalities(source: Source) -> dict[str, Equality]:
    """For each type whose equality is derived, or written out in this file."""
    written = {_owner(function): function for function in source.nodes(*FUNCTIONS) if name_of(function) in EQUALS}
    derived = [marked_by(each) for each in source.nodes("attribute_item") if re.search(r"\bPartialEq\b", text_of(each))]
    found = {}
    for node in source.nodes(*_TYPES):
        name, fields = field_text(node, "name"), _fields(node)
        if function := written.get(name):
            if not _DELEGATES.search(body := text_of(function.child_by_field_name("body"))):
                found[name] = Equality(
                    frozenset(fields), frozenset(re.findall(r"#?\w+", body) & fields.keys()), function
                )
        elif node in derived or _is_record(node):
            left_out = {field: place for field, place in fields.items() if _LEFT_OUT.search(tight(place))}
            place = next(iter(left_out.values()), node)
            found[name] = Equality(frozenset(fields), frozenset(fields.keys() - left_out), place)
    return found


def _fields(node: Node) -> dict[str, Node]:
    found = dict.fromkeys(_OWN_FIELD.findall(text_of(node)), node)
    for member in parts(node.child_by_field_name("body")) if node.type in _CLASSES else []:
        if declared := re.match(r"(?:(?:readonly|private|public|protected) )*(#?\w+)[?!]?:", text_of(member)):
            found[declared[1]] = member
    for member in (each for each in walk(node) if each.type == "field_declaration"):
        found |= dict.fromkeys(map(text_of, member.children_by_field_name("name")), member)
    return found


def _is_record(node: Node) -> bool:
    """A Python class that gets its equality from a decorator."""
    decorators = [each for each in parts(node.parent) if each.type == "decorator"]
    return any(re.match(r"@(\w+\.)?(dataclass|define|frozen)\b", tight(each)) for each in decorators)


def _owner(function: Node) -> str:
    if receiver := receiver_of(function):
        return receiver
    holder = next((node for node in ancestors(function) if node.type in (*_CLASSES, "impl_item")), None)
    if holder is None or "<" in field_text(holder, "trait"):  # equality with another type
        return ""
    return (field_text(holder, "name") or field_text(holder, "type")).partition("<")[0]
