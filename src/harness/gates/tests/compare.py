"""What became of each test between two runs."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import cache

from harness.gates.tests import blocks
from harness.gates.tests.names import function, leaf
from harness.gates.tests.results import Run, Test

Reader = Callable[[str], str]  # a file's text
Key = Callable[[Test, Reader], Hashable]  # two tests with one key are the same test; None matches nothing

_RANDOM = re.compile(r"[0-9a-f-]{32,36}|(?=[a-f]*\d)[0-9a-f]{6,}|\d*\.\d{4,}|/(?:tmp|var|private)/[^\s\]]+", re.I)


@dataclass(frozen=True)
class Comparison:
    broken: Counter[Test]  # fail now, and did not before
    still_red: Counter[Test]
    skipped: Counter[Test]  # passed before
    gone: Counter[Test]  # passed before
    moved: dict[Test, Test]  # or renamed, or named afresh on each run
    new: Counter[Test]


def compare(before: Run, after: Run, changed: Collection[str], old: Reader, new: Reader) -> Comparison:
    """`changed` are the files that differ, and `old` and `new` read them on each side."""

    def may_have_moved(key: Key) -> Key:
        return lambda test, read: key(test, read) if read is new or not test[0] or test[0] in changed else None

    same_name: list[Key] = [
        lambda test, _: (test[0], leaf(test)) if test[1] else None,
        may_have_moved(lambda test, _: leaf(test) or None),
        lambda test, _: (test[0], _RANDOM.sub("", test[1])),
    ]
    same_source: list[Key] = [
        lambda test, _: (test[0], function(test)),
        may_have_moved(lambda test, _: leaf((test[0], function(test))) or None),
        lambda test, read: _body(test, read) if test[0] in changed else None,
        _generator,
    ]

    failures = after.failed - before.failed
    red_moves = _pair(before.failed - after.tests, failures - before.tests, same_name, old, new)
    broken = failures - Counter(red_moves.values())
    missing = before.passed - after.passed - (after.failed - before.failed)
    skipped = missing & (after.skipped - before.skipped)
    gone, arrivals = missing - skipped, after.tests - before.tests - after.skipped
    moved = _pair(gone, arrivals, same_name + same_source, old, new)
    return Comparison(broken, after.failed - broken, skipped, +gone, moved, +arrivals)


def _pair(gone: Counter[Test], arrivals: Counter[Test], keys: list[Key], old: Reader, new: Reader) -> dict[Test, Test]:
    """Match tests that left with tests that came, one for one, and take both from their counters."""
    pairs = {}
    for key in keys:
        if not (leaving := list(gone.elements())) or not (coming := list(arrivals.elements())):
            break
        waiting: dict[Hashable, list[Test]] = defaultdict(list)
        for test in reversed(coming):
            waiting[key(test, new)].append(test)
        waiting.pop(None, None)
        for test in leaving:
            if candidates := waiting.get(key(test, old)):
                pairs[test] = candidates.pop()
                gone[test] -= 1
                arrivals[pairs[test]] -= 1
    return pairs


def _body(test: Test, read: Reader) -> Hashable:
    """A test that was renamed, and is otherwise the same."""
    return _bodies(test[0], read(test[0])).get(leaf((test[0], function(test))))


@cache
def _bodies(path: str, text: str) -> dict[str, str]:
    bodies: dict[str, str] = defaultdict(str)
    for block in blocks.find(path, text):
        source = text[block.start : block.end].replace("\\", "").replace(block.name, "", 1)
        bodies[block.name] += re.sub(r"""[\s'"`,;]|\bself\b""", "", source)
    return bodies


def _generator(test: Test, read: Reader) -> Hashable:
    """A test whose name is not written in its file was named by a loop or a template, like its neighbours."""
    file, name = test
    if not file.endswith(blocks.SCRIPT) or leaf(test).replace("\\", "") in _unescaped(read(file)):
        return None
    return file, name.removesuffix(leaf(test))


@cache
def _unescaped(text: str) -> str:
    return text.replace("\\", "")
