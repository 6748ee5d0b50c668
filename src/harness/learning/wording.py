"""The words that carry a sentence's meaning."""

from __future__ import annotations

import re

_FILLER_TEXT = """
a an the this that these those it its is are was were be been being do does did to of in on at for from by with as and
or so than then there here any ever you your we our should must may can will would shall has have had please just
really simply even also all every each under into
"""
_FILLER = frozenset(_FILLER_TEXT.split())


def content(text: str) -> list[str]:
    """In order, and without their endings, so that "edits" and "editing" are the same."""
    words = re.findall(r"[^\W_]+", text.casefold())
    return [re.sub(r"(?<=...)(ing|ed|es|s|e|ly)$", "", word) for word in words if word not in _FILLER]


def alike(one: str, other: str) -> bool:
    """Whether over half of the shorter one's words are in the longer, and at least three are."""
    ours, theirs = set(content(one)), set(content(other))
    return len(ours & theirs) >= max(3, min(len(ours), len(theirs)) // 2 + 1)


def slug(text: str, words: int = 5) -> str:
    kept = [word for word in re.findall(r"[a-z0-9]+", text.casefold()) if word not in _FILLER]
    return "-".join(kept[:words])[:48].strip("-")
