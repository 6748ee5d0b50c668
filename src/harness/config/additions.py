"""What a plan's `config` makes of the config file. The rest of the file stays as it was written, comments included."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass

import yaml

from harness.system.documents.parsing import parse
from harness.system.errors import BadInput
from harness.system.record import Json

Key = tuple[str, ...]  # as in ("setup",) or ("gates", "lint")


@dataclass(frozen=True)
class Edit:
    """One value of the config. None is its absence."""

    key: Key
    old: object
    new: object


def edits(text: str, wanted: Json) -> list[Edit]:
    """Where the config in `text` differs from what a plan wants. A gate is replaced whole, and `allow` only grows."""
    data = _read(text)
    found = []
    if "setup" in wanted:
        found.append(Edit(("setup",), data.get("setup"), wanted["setup"]))
    if wanted.get("env"):
        found.append(Edit(("env",), data.get("env"), data.get("env", {}) | wanted["env"]))
    if wanted.get("allow"):
        found.append(Edit(("allow",), data.get("allow"), [*dict.fromkeys([*data.get("allow", []), *wanted["allow"]])]))
    gates = dict.fromkeys(wanted.get("remove_gates", [])) | wanted.get("gates", {})
    found += [Edit(("gates", name), data["gates"].get(name), gate) for name, gate in gates.items()]
    return [edit for edit in found if edit.old != edit.new]


def edited(text: str, changes: list[Edit]) -> str:
    """A layout that cannot be edited in place, such as one with anchors, is written out afresh."""
    expected = _read(text)
    for edit in changes:
        table = expected[edit.key[0]] if edit.key[1:] else expected
        if edit.new is None:
            del table[edit.key[-1]]
        else:
            table[edit.key[-1]] = edit.new
    with suppress(BadInput, yaml.YAMLError, LookupError):
        for edit in sorted(changes, key=lambda edit: edit.new is None):  # so that no block is empty on the way
            text = _in_place(text, edit)
        if _read(text) == expected:
            return text
    return yaml.safe_dump(expected, sort_keys=False, allow_unicode=True, width=1000)


def as_line(name: str, value: object) -> str:
    """`name: value` as YAML on one line."""
    flow = yaml.safe_dump({name: value}, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**9)
    if "\n" in flow.strip():  # only double quotes can spell a line break
        flow = json.dumps({name: value}, ensure_ascii=False)
    return flow.strip()[1:-1]


def _read(text: str) -> Json:
    return parse(text.encode(errors="surrogateescape"), "the config", "config").data


def _in_place(text: str, edit: Edit) -> str:
    table, name = yaml.compose(text), edit.key[-1]
    if table and edit.key[1:]:
        table = {key.value: value for key, value in table.value}[edit.key[0]]
    if not isinstance(table, yaml.MappingNode) or table.flow_style:
        section = _read(text)[edit.key[0]] if edit.key[1:] else {}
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
