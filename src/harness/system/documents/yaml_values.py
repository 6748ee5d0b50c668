"""Turn YAML or JSON into plain values, each of the type that its schema asks for."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, NoReturn

import yaml

from harness.system import braces
from harness.system.documents import typed_text
from harness.system.documents.diagnosis import Place, check_utf8, slip
from harness.system.errors import BadInput
from harness.system.record import Json
from harness.system.text import one_line

MAX_DEPTH = 32
MAX_ALTERNATIVES, MAX_PATTERN = 500, 2000  # of one pattern with braces: its meanings, and its characters
MAX_VALUES = 1_000_000
MAX_ITEMS = 50_000  # of one list or mapping
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Left as typed, such a pattern would match no file, and its gate would never run.
_PASTED = re.compile("\xa0.*|.*\xa0|[\u2018\u201c](?=.*[*/])\\S*[\u2019\u201d]")
# JSON allows these in a string as they are. YAML refuses them, or takes them for the end of a line.
_ONLY_JSON = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_HASH = re.compile(r"[ \t]*#")
_LINE_END = re.compile("\r\n|[\r\n\x85\u2028\u2029]")

Fail = Callable[[Place, str], NoReturn]


def read(source: bytes, name: str, rules: Json, places: dict[Place, int], fail: Fail) -> Any:
    """Fills `places` with the line of each value, and calls `fail` on one that cannot be read."""
    source = _as_yaml(source)
    node = _compose(source, name)
    if node is None:
        fail((), f"This is empty. It needs: {', '.join(rules.get('required', ['some keys']))}.")
    return _Builder(rules, source, places, fail).build(node, rules, ())


def _compose(source: bytes, name: str) -> yaml.Node | None:
    try:
        _check_shape(source, name)
        node: yaml.Node | None = yaml.compose(source, _Loader)
    except yaml.MarkedYAMLError as error:
        if "Unicode character escape" in str(error.problem) and source.lstrip()[:1] == b"{":
            return _compose(_without_escapes(source, name), name)
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        # The parser often notices a slip only on the line after it.
        fix = slip(source, line) or slip(source, line - 1)
        fix = fix or " Indent with spaces. Put quotes around text that holds ': ' or ' #', or starts with a symbol."
        raise BadInput(f"{name}:{line}: This is not valid YAML: {error.problem}.{fix}") from None
    except yaml.reader.ReaderError as error:
        check_utf8(source, name)
        line = source.count(b"\n", 0, error.position) + 1
        raise BadInput(f"{name}:{line}: There is a control character here, such as a colour code. Remove it.") from None
    return node


def _check_shape(source: bytes, name: str) -> None:
    """The parser streams, and the composer recurses and keeps everything. So what is too much is refused first."""
    room = [MAX_ITEMS]  # what each open list or mapping may still take
    for number, event in enumerate(yaml.parse(source, _Loader)):
        if isinstance(event, yaml.CollectionEndEvent):
            room.pop()
            continue
        room[-1] -= 1
        if room[-1] < 0:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise BadInput(f"{name}:{line}: This list or mapping is too long. The limit is {MAX_ITEMS:,} items.")
        if number > 2 * MAX_VALUES:
            raise BadInput(f"{name} holds more than {MAX_VALUES:,} values. Split it.")
        if isinstance(event, yaml.CollectionStartEvent):
            room.append(2 * MAX_ITEMS if isinstance(event, yaml.MappingStartEvent) else MAX_ITEMS)
            if len(room) > MAX_DEPTH + 1:
                raise BadInput(f"{name} nests deeper than {MAX_DEPTH} levels. Flatten it.")


def _as_yaml(source: bytes) -> bytes:
    """JSON, with the characters escaped that YAML would not read as JSON does. Anything else is left as it is."""
    if source.lstrip()[:1] == b"{":
        with suppress(ValueError, RecursionError):
            text, escaped = _ONLY_JSON.subn(lambda match: f"\\u{ord(match[0]):04x}", source.decode())
            if escaped:
                json.loads(text)
                return text.encode()
    return source


def _without_escapes(source: bytes, name: str) -> bytes:
    """JSON writes an emoji as a surrogate pair, which is the one thing in it that YAML cannot read."""
    try:
        return _as_yaml(json.dumps(json.loads(source), ensure_ascii=False, indent=1).encode(errors="replace"))
    except ValueError as error:
        raise BadInput(f"{name} is neither valid YAML nor valid JSON: {error}") from None


class _Builder:
    def __init__(self, root: Json, source: bytes, places: dict[Place, int], fail: Fail) -> None:
        self.root, self.source, self.places, self.fail = root, source, places, fail
        self.scalars = yaml.constructor.SafeConstructor()
        self.values = 0

    def build(self, node: yaml.Node, rules: Json, place: Place) -> Any:
        self.values += 1
        self.places.setdefault(place, node.start_mark.line + 1)
        if self.values > MAX_VALUES or len(place) > MAX_DEPTH:
            self.fail(place[:1], "This expands to too many values. Use fewer YAML aliases, or split it.")
        rules = self.resolved(rules)
        kinds = rules.get("type", [])
        kinds = [kinds] if isinstance(kinds, str) else kinds
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, rules, place)
        if isinstance(node, yaml.SequenceNode) or kinds == ["array"]:
            items = [node]
            if isinstance(node, yaml.SequenceNode):
                of_item = rules.get("items", {})
                items = [self.as_typed(item, node, of_item, (*place, n)) for n, item in enumerate(node.value)]
            if rules.get("braces"):
                items = [each for item in items for each in self.alternatives(item, place)]
            return [self.build(item, rules.get("items", {}), (*place, n)) for n, item in enumerate(items)]
        return self.scalar(node, kinds, place)

    def resolved(self, rules: Json) -> Json:
        found: Json = self.root["$defs"][rules["$ref"].rpartition("/")[2]] if "$ref" in rules else rules
        return found

    def takes_text(self, rules: Json) -> bool:
        rules = self.resolved(rules)
        if rules.get("type") == "array":
            return self.takes_text(rules.get("items", {}))
        return "string" in rules.get("type", "string") and "enum" not in rules

    @cached_property
    def lines(self) -> list[str]:
        encoding = "utf-16" if self.source[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return _LINE_END.split(self.source.decode(encoding, "replace"))

    def as_typed(self, node: yaml.Node, parent: yaml.CollectionNode, rules: Json, place: Place) -> yaml.Node:
        """The value with whatever YAML dropped from its start or its end."""
        if not isinstance(node, yaml.ScalarNode) or node.style or node.end_mark.line >= len(self.lines):
            return node
        start, end, value = node.start_mark, node.end_mark, node.value
        line = self.lines[end.line]
        if _HASH.match(line, end.column) and self.takes_text(rules):
            value += typed_text.lost_ending(value, line[end.column :], place)
        if value != node.value and parent.flow_style:
            self.places[place] = end.line + 1
            self.fail(place, "YAML reads ' #' as the start of a comment. Put quotes around the value.")
        if self.lines[start.line].startswith("! ", start.column):
            value = f"! {value}"
        if value == node.value:
            return node
        return yaml.ScalarNode("tag:yaml.org,2002:str", value, start, end)

    def alternatives(self, node: yaml.Node, place: Place) -> list[yaml.Node]:
        """.gitignore has no braces, so `*.{js,ts}` would match nothing, and its gate would never run."""
        if not isinstance(node, yaml.ScalarNode) or "{" not in node.value:
            return [node]
        pattern = node.value.replace(", ", ",")
        words = braces.expand(pattern, MAX_ALTERNATIVES * 2) if len(pattern) <= MAX_PATTERN else None
        self.values += len(words or [])
        if words is None or self.values > MAX_VALUES:
            self.fail(place, "These braces stand for too much. Use fewer, or a wildcard.")
        return [yaml.ScalarNode(node.tag, word, node.start_mark, node.end_mark, node.style) for word in words]

    def scalar(self, node: yaml.Node, kinds: list[str], place: Place) -> Any:
        tag = node.tag.rpartition(":")[2]
        if not node.tag.startswith("tag:yaml.org"):
            self.fail(place, "YAML reads a leading '!' as a tag. Put quotes around the value.")
        if not getattr(node, "style", None) and len(node.value) < 1000 and _PASTED.fullmatch(node.value):
            self.fail(place, f"'{one_line(node.value, 60)}' would not be read as it looks.")
        if tag == "null" and "null" in kinds:
            return None
        wanted = {"int": {"integer", "number"}, "float": {"number"}, "bool": {"boolean"}}.get(tag, set())
        if wanted and ("string" not in kinds or wanted.intersection(kinds)):
            with suppress(ValueError, LookupError):
                value = self.scalars.construct_object(node)
                # Not-a-number passes every bound.
                return value if value == value else node.value
        if "string" not in kinds and {"integer", "number"}.intersection(kinds) and node.value.isdecimal():
            return int(node.value[:18])
        return node.value

    def mapping(self, node: yaml.MappingNode, rules: Json, place: Place) -> Json:
        own = sum(key.tag != "tag:yaml.org,2002:merge" for key, _ in node.value)
        if own < len(node.value):
            try:
                self.scalars.flatten_mapping(node)
            except yaml.YAMLError:
                self.fail(place, "'<<' takes the alias of a mapping, as in '<<: *name'.")
            inherited, written = node.value[: len(node.value) - own], node.value[len(node.value) - own :]
            replaced = {str(key.value) for key, _ in written}
            kept = {str(key.value): (key, value) for key, value in inherited if str(key.value) not in replaced}
            node.value = [*kept.values(), *written]
        other = rules.get("additionalProperties")
        result: Json = {}
        seen: set[str] = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                self.fail(place, "A key must be plain text. Put quotes around values that start with '{'.")
            here = (*place, key.value)
            self.places[here] = key.start_mark.line + 1
            if key.value in seen:
                self.fail(here, "This key appears twice. Rename or remove one of them.")
            seen.add(key.value)
            declared = rules.get("properties", {}).get(key.value)
            of_value = declared or (other if isinstance(other, dict) else {})
            value = self.as_typed(value, node, of_value, here)
            # A known key left empty means its default. An unknown one stays, so that it is reported.
            if declared is None or value.tag != "tag:yaml.org,2002:null":
                result[key.value] = self.build(value, of_value, here)
        return result
