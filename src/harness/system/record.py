"""The base of everything in the store.

Records are declared like dataclasses. That module itself, with the methods that it compiles for each class, would
be a fifth of a claim.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

if TYPE_CHECKING:
    from typing_extensions import Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda kind: kind


Json = dict[str, Any]
T = TypeVar("T")
_REQUIRED = object()


def empty(kind: Callable[[], T]) -> T:
    """The default of a list or a dict, of which each record gets its own."""
    return cast("T", kind)


@dataclass_transform(kw_only_default=True)
class _Fields:
    defaults: ClassVar[Json] = {}

    def __init_subclass__(cls) -> None:
        cls.defaults = cls.defaults | {name: getattr(cls, name, _REQUIRED) for name in cls.__annotations__}

    def __init__(self, **given: Any) -> None:
        self.__dict__ = {name: value() if callable(value) else value for name, value in self.defaults.items()} | given
        if wrong := [name for name, value in vars(self).items() if value is _REQUIRED or name not in self.defaults]:
            raise TypeError(f"{type(self).__name__} has missing or unknown fields: {', '.join(wrong)}")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def replaced(self, **changes: Any) -> Self:
        return type(self)(**vars(self) | changes)


class Record(_Fields):
    """Subclass this to store something. Fields hold JSON values only, and the class's name is its kind."""

    id: str
    mission: str = ""
