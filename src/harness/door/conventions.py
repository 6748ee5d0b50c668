"""How a repository writes its commit subjects, and a subject rewritten in that way."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import PurePosixPath

_TYPES = "feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert"
_TYPE_OF_KIND = {"feature": "feat"}  # the other kinds of task have the name of their type
_ENOUGH_UNTYPED = 3  # subjects: more than a first commit and a set-up leave


class Prefix(Enum):
    """What stands before a subject's own words. The first that matches counts."""

    TYPE = rf"(?:{_TYPES})(?:\([^()]+\))?!?: "  # fix(cart): round once
    TICKET = r"(?:\[?[A-Z][A-Z0-9]+-\d+\]?:?|[A-Z][a-z]+ #\d+ --) "  # SHOP-12 Round once
    AREA = r"[\w./-]+(?:, ?[\w./-]+)*: "  # cart: round once
    TAG = r"\[[^][]+\] "  # [cart] Round once
    EMOJI = r"(?::\w+:|[^\w\x00-\x7f]+) "
    NONE = ""


def split(subject: str) -> tuple[Prefix, str, str]:
    """The kind of its prefix, the prefix, and the rest."""
    for kind in Prefix:
        if found := re.match(kind.value, subject):
            return kind, found[0], subject[found.end() :]
    raise AssertionError("Prefix.NONE matches everything")


@dataclass(frozen=True)
class Convention:
    prefix: Prefix = Prefix.NONE
    lower_case: bool = False
    full_stop: bool = False
    prefixes: tuple[str, ...] = ()  # those in use, the commonest first
    of_changes: Convention | None = None  # for features and fixes, where only upkeep such as `build:` has a type

    @classmethod
    def of(cls, subjects: Sequence[str]) -> Convention:
        """What at least half of these subjects do."""
        parts = [split(subject) for subject in subjects]
        kinds = Counter(kind for kind, _, _ in parts if kind is not Prefix.NONE)
        usual = next((kind for kind, number in kinds.most_common(1) if 2 * number >= len(parts)), Prefix.NONE)
        texts = [text for kind, _, text in parts if usual in (kind, Prefix.NONE)]
        untyped = [text for kind, _, text in parts if kind is Prefix.NONE]
        types_only_upkeep = usual is Prefix.TYPE and not any(name.startswith(("feat", "fix")) for _, name, _ in parts)
        return cls(
            prefix=usual,
            lower_case=2 * sum(text[:1].islower() for text in texts) > len(texts),
            full_stop=2 * sum(text.endswith(".") for text in texts) > len(texts),
            prefixes=tuple(name for name, _ in Counter(name for kind, name, _ in parts if kind is usual).most_common()),
            of_changes=cls.of(untyped) if types_only_upkeep and len(untyped) >= _ENOUGH_UNTYPED else None,
        )

    def subject(self, text: str, *, written: Sequence[str], kind: str, paths: Sequence[str]) -> str:
        """`text` in this convention. `written` are the subjects that the work came with, the main one first."""
        if self.of_changes and kind in ("feature", "fix"):
            return self.of_changes.subject(text, written=written, kind=kind, paths=paths)
        own_kind, _, words = split(text)
        if own_kind not in (self.prefix, Prefix.TYPE):
            words = text  # what looks like a prefix may be part of what it says
        prefixes = (name for found, name, _ in map(split, (text, *written)) if found is self.prefix)
        prefix = next(prefixes, "") or self._new_prefix(kind, paths)
        return prefix + self._cased(words.removesuffix(".")) + ("." if self.full_stop else "")

    def _new_prefix(self, kind: str, paths: Sequence[str]) -> str:
        """A prefix in this convention for these paths. Empty for a ticket or an emoji, which cannot be made up."""
        if self.prefix is Prefix.TYPE:
            return f"{_TYPE_OF_KIND.get(kind, kind)}: "
        if self.prefix not in (Prefix.AREA, Prefix.TAG):
            return ""
        files = [PurePosixPath(path.lower()) for path in paths]
        names = Counter(name for file in files for name in {file.stem, str(file.parent), *file.parent.parts})
        known = {prefix: names[prefix.strip("[]: ").lower()] for prefix in self.prefixes}
        if any(known.values()):
            return max(known, key=known.__getitem__)
        if self.prefix is Prefix.TAG or not files:
            return ""
        return f"{Counter(file.parent.name or file.stem for file in files).most_common(1)[0][0]}: "

    def _cased(self, words: str) -> str:
        """A name such as `iOS`, `API` or `parse_args` keeps its case."""
        if not re.match(r"[^\W\d_][a-z-]*(?:[ ,]|$)", words):
            return words
        return (words[0].lower() if self.lower_case else words[0].upper()) + words[1:]


CONVENTIONAL_COMMITS = Convention(Prefix.TYPE, lower_case=True)
