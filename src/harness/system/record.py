"""The base of everything in the store, and the way between dataclasses and their JSON."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

Json = dict[str, Any]
T = TypeVar("T")


class StrEnum(str, Enum):
    """Prints and formats as its value, like the one that Python has from 3.11."""

    def __str__(self) -> str:
        return str.__str__(self)


@dataclass(kw_only=True)
class Record:
    """Subclass this to store something. The class's name is its kind.

    A field holds JSON values, enums, dataclasses, or lists, tuples and dicts of those.
    """

    id: str
    mission: str = ""


def from_json(kind: type[T], data: Json) -> T:
    """A field that `data` lacks gets its default."""
    readers = _readers(cast(type, kind))
    revived = {name: read(data[name]) for name, read in readers.items() if name in data}
    return kind(**data | revived)


def to_json(value: Any) -> Any:
    """A record has every field. A dataclass inside it leaves out its defaults, and is `{}` where it is None."""
    if isinstance(value, dict):
        return {name: to_json(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(each) for each in value]
    if not is_dataclass(value):
        return value
    kind: type = type(value)
    left_out = {} if isinstance(value, Record) else defaults(kind)
    return {
        name: {} if each is None and name in _readers(kind) else to_json(each)
        for name, each in vars(value).items()
        if each != left_out.get(name, MISSING)
    }


@cache
def defaults(kind: type) -> Json:
    return {
        each.name: each.default if each.default_factory is MISSING else each.default_factory() for each in fields(kind)
    }


@cache
def _readers(kind: type) -> dict[str, Callable[[Any], Any]]:
    return {name: read for name, hint in get_type_hints(kind).items() if (read := _reader(hint))}


def _reader(hint: Any) -> Callable[[Any], Any] | None:
    """What makes a value of this type from its JSON. None if the JSON will do as it is."""
    origin, inner = get_origin(hint), [each for each in get_args(hint) if each not in (NoneType, ...)]
    if origin is None and isinstance(hint, type) and is_dataclass(hint):
        return lambda data: from_json(hint, data)
    if origin is None:
        return hint if isinstance(hint, type) and issubclass(hint, Enum) else None
    read = _reader(inner[-1])
    if origin is tuple:
        return lambda data: tuple(map(read, data) if read else data)
    if read and origin is list:
        return lambda data: [read(each) for each in data]
    if read and origin is dict:
        return lambda data: {name: read(each) for name, each in data.items()}
    if read and origin is UnionType:
        return lambda data: read(data) if data else None
    return None
