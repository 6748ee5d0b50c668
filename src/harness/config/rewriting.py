"""Write edits into the config file. The rest of the file stays as it was written, comments included."""

from __future__ import annotations

import json
from contextlib import suppress

import yaml

from harness.config.additions import Edit, values_in
from harness.system.errors import BadInput


def edited(text: str, changes: list[Edit]) -> str:
    """A layout that cannot be edited in place, such as one with anchors, is written out afresh."""
    expected = values_in(text)
    for edit in changes:
        table = expected[edit.key[0]] if edit.key[1:] else expected
        if edit.new is None:
            del table[edit.key[-1]]
        else:
            table[edit.key[-1]] = edit.new
    with suppress(BadInput, yaml.YAMLError, LookupError):
        for edit in sorted(changes, key=lambda edit: edit.new is None):  # so that no block is empty on the way
            text = _in_place(text, edit)
        if values_in(text) == expected:
            return text
    return yaml.safe_dump(expected, sort_keys=False, allow_unicode=True, width=1000)


def as_line(name: str, value: object) -> str:
    """`name: value` as YAML on one line."""
    flow = yaml.safe_dump({name: value}, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**9)
    if "\n" in flow.strip():  # only double quotes can spell a line break
        flow = json.dumps({name: value}, ensure_ascii=False)
    return flow.strip()[1:-1]


def _in_place(text: str, edit: Edit) -> str:
    table, name = yaml.compose(text), edit.key[-1]
    if table and edit.key[1:]:
        table = {key.value: value for key, value in table.value}[edit.key[0]]
    if not isinstance(table, yaml.MappingNode) or table.flow_style:
        section = values_in(text)[edit.key[0]] if edit.key[1:] else {}
        kept = {key: value for key, value in (section | {name: edit.new}).items() if value is not None}
        return _in_place(text, Edit(edit.key[:1], section, kept)) if edit.key[1:] else text
    line = "" if edit.new is None else as_line(name, edit.new)
    for key, value in table.value:
        if key.value == name:
            return text[: key.start_mark.index] + line + text[_end(text, value) :]
    last_key, last_value = table.value[-1]
    after = text[_end(text, last_value) :]
    remark, newline, rest = after.partition("\n")
    ending = "\r\n" if "\r\n" in text else "\n"
    head = text.removesuffix(after) + remark + (newline or ending)
    return head + " " * int(last_key.start_mark.column) + line + ending + rest


def _end(text: str, node: yaml.Node) -> int:
    """Where a value's own text ends. A block's end mark lies past the comments that follow it."""
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        return _end(text, node.value[-1][1])
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _end(text, node.value[-1])
    return len(text[: node.end_mark.index].rstrip())
