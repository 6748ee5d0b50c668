"""Read YAML or JSON that a person or an agent wrote, against one of the schemas.

The schema decides what a scalar is, so `title: no` and `id: 1.10` stay the text that was typed, and one
string stands for a list of one. Schemas therefore use `type` unions and local `$ref`s, never `oneOf`.
"""

from __future__ import annotations

import io
import json
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from harness.system.documents.diagnosis import Place, check_utf8, explain, slip, unknown_keys
from harness.system.errors import BadInput
from harness.system.record import Json

if TYPE_CHECKING:
    from jsonschema import ValidationError

_SCHEMAS = Path(__file__).parents[2] / "schemas"
MAX_BYTES = 16_000_000
MAX_ERRORS = 1000  # from which the one to report is chosen


@dataclass
class Document:
    name: str
    data: Json = field(default_factory=dict)
    lines: dict[Place, int] = field(default_factory=dict)
    body_line: int = 1  # where a markdown file's body starts
    source: bytes = b""

    def fail(self, place: Place, problem: str) -> NoReturn:
        raise BadInput(self.locate(place, problem))

    def line_of(self, place: Place) -> int:
        return next((self.lines[place[:n]] for n in range(len(place), -1, -1) if place[:n] in self.lines), 1)

    def locate(self, place: Place, problem: str) -> str:
        """The problem, after the file, the line and the key."""
        line = self.line_of(place)
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
        return f"{self.name}:{line}: {path + ': ' if path else ''}{problem}{slip(self.source, line)}"


@cache
def schema(name: str) -> Json:
    found: Json = json.loads((_SCHEMAS / f"{name}.json").read_bytes())
    if "borrows" in found:  # another schema's definitions, since references stay within a schema
        found["$defs"] = schema(found["borrows"])["$defs"] | found["$defs"]
    return found


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}. Give the path of a file that you can read.") from None


def parse(source: bytes, name: str, kind: str | Json, *, validate: bool = True) -> Document:
    """`name` is what errors call the source. `kind` is a schema, or the name of one."""
    from harness.system.documents import yaml_values  # noqa: PLC0415 - YAML is slow to load

    _check_size(source, name)
    document, rules = Document(name, source=source), schema(kind) if isinstance(kind, str) else kind
    document.data = yaml_values.read(source, name, rules, document.lines, document.fail)
    if validate and (errors := _errors(document, rules)):
        document.fail(*explain(errors[0]))
    return document


def parse_markdown(source: bytes, name: str, kind: str | Json, *, validate: bool = True) -> tuple[Document, str]:
    """A markdown file's validated frontmatter, and its body. Frontmatter is optional if every key is."""
    from frontmatter.default_handlers import YAMLHandler  # noqa: PLC0415 - YAML is slow to load

    whole = decode(source, name)
    required = (schema(kind) if isinstance(kind, str) else kind).get("required")
    handler = YAMLHandler()  # type: ignore[no-untyped-call,unused-ignore]
    head, body = "", whole
    if handler.detect(whole.lstrip()):
        try:
            head, body = handler.split(whole.lstrip())
        except ValueError:
            raise BadInput(f"{name}:1: The frontmatter does not end. Put a '---' line after its last key.") from None
    elif required:
        raise BadInput(
            f"{name}:1: The frontmatter is missing. Start the file with {', '.join(required)} between two '---' lines."
        )
    document = Document(name)
    if head.strip() or required:
        # Blank lines stand in for all that precedes the keys, so that errors give the file's own line numbers.
        padding = "\n" * whole.count("\n", 0, whole.index(head, whole.index("---")))
        document = parse((padding + head).encode(), name, kind, validate=validate)
    document.body_line = whole.count("\n") - body.lstrip().count("\n") + 1
    return document, body.strip()


def decode(source: bytes, name: str) -> str:
    """Text with plain line ends and no byte-order mark."""
    _check_size(source, name)
    check_utf8(source, name)
    return io.TextIOWrapper(io.BytesIO(source), encoding="utf-8-sig").read()


def _check_size(source: bytes, name: str) -> None:
    if len(source) > MAX_BYTES:
        raise BadInput(f"{name} is larger than {MAX_BYTES // 1_000_000} MB. Split it.")


def schema_problems(document: Document, kind: str) -> list[tuple[Place, str]]:
    """All that is wrong with a document that was read without validation, each with its place."""
    problems: list[tuple[Place, str]] = []
    for error in _errors(document, schema(kind)):
        problems += islice(unknown_keys(error), 20) if error.validator == "additionalProperties" else [explain(error)]
    return problems


def _errors(document: Document, rules: Json) -> list[ValidationError]:
    from jsonschema import Draft202012Validator  # noqa: PLC0415 - slow to load

    errors = islice(Draft202012Validator(rules).iter_errors(document.data), MAX_ERRORS)
    # A misspelt key also makes the right one missing, and the misspelling is the cause.
    return sorted(errors, key=lambda error: error.validator != "additionalProperties")
