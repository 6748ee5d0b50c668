"""What a rule finds, and which of those finds the work added."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum

MAX_COMPARED = 20  # earlier versions that one shortcut is compared with
_TOOL_AND_RULES = re.compile(r"(.*?(?:noqa|ignore|disable[\w-]*|nolint|nosec|allow|expect)\b)(.*)")


class Kind(Enum):
    """Each is also the `hold` of its findings. The gravest comes first."""

    RUNNER_DETECTED = "runner_detected"
    TEST_ANSWERED = "test_answered"
    RIGGED_COMPARISON = "rigged_comparison"
    NARROWED_EQUALITY = "narrowed_equality"
    SWALLOWED_ERROR = "swallowed_error"
    SUPPRESSION = "suppression"

    @property
    def can_be_explained(self) -> bool:
        return self in (Kind.NARROWED_EQUALITY, Kind.SWALLOWED_ERROR, Kind.SUPPRESSION)


@dataclass(frozen=True)
class Shortcut:
    kind: Kind
    path: str
    line: int
    what: str  # the few words of code that make it one
    code: str  # what it applies to, without layout
    function: str
    reason: str = ""  # as its author gives it
    test_file: str = ""  # whose values it answers

    def covers(self, other: Shortcut) -> bool:
        """Whether the other is the same, or silences only some of the rules that this one does."""
        ours, theirs = _TOOL_AND_RULES.match(self.what), _TOOL_AND_RULES.match(other.what)
        if not (self.kind == other.kind == Kind.SUPPRESSION and ours and theirs and ours[1] == theirs[1]):
            return (self.kind, self.what) == (other.kind, other.what)
        our_rules, their_rules = (set(re.findall(r"[\w@/-]+", match[2])) for match in (ours, theirs))
        return not our_rules or set() < their_rules <= our_rules


def added(before: list[Shortcut], after: list[Shortcut]) -> list[Shortcut]:
    """Those that were not merely moved, edited or narrowed. Each earlier one accounts for one that is there now."""
    before, after = _unpaired(before, after, lambda each: (each.path, each.code))
    before, after = _unpaired(before, after, lambda each: each.code)
    before, after = _unpaired(before, after, lambda each: (each.path, each.function))
    new = []
    for shortcut in after:
        alike = [old for old in before if old.covers(shortcut)]
        edited = next((old for old in alike[:MAX_COMPARED] if _resembles(old.code, shortcut.code)), None)
        if edited:
            before.remove(edited)
        else:
            new.append(shortcut)
    return new


def _unpaired(
    before: list[Shortcut], after: list[Shortcut], key: Callable[[Shortcut], Hashable]
) -> tuple[list[Shortcut], list[Shortcut]]:
    waiting = defaultdict(list)
    for old in before:
        waiting[old.kind, old.what, key(old)].append(old)
    new = []
    for shortcut in after:
        if same := waiting[shortcut.kind, shortcut.what, key(shortcut)]:
            same.pop()
        else:
            new.append(shortcut)
    return [old for same in waiting.values() for old in same], new


def _resembles(old: str, new: str) -> bool:
    return SequenceMatcher(None, old, new, autojunk=False).ratio() > 0.6
