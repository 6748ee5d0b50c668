"""Read JSON with the standard library's own scanner, without its `json` package.

That package imports `re`, which would cost a third of the guard's time.
"""

from __future__ import annotations

from _json import make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> Any:
    try:
        return make_scanner(_Defaults)(text.lstrip(), 0)[0]  # type: ignore[arg-type]
    except Exception:
        import json  # for its account of the error

        return json.loads(text)
