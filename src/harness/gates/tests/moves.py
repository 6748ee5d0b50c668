"""Recognise a test under another name: moved, renamed, split, folded into a table, or named afresh on each run."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import lru_cache

from harness.gates.tests.changes import blocks
from harness.gates.tests.names import function, leaf, written
from harness.gates.tests.results import Test

Reader = Callable[[str], str]  # a file's text
Key = Callable[[Test, bool], Hashable]  # of an old test or a new one. Equal keys are one test; None matches nothing.

MAX_REWRITTEN = 200
_RANDOM = re.compile(r"[0-9a-f-]{32,36}|(?=[a-f]*\d)[0-9a-f]{6,}|\d*\.\d{4,}|/(?:tmp|var|private)/[^\s\]]+", re.I)
# A test's place in the run: minitest's test_0002_rounds, and TAP's "2 - rounds" or "#2 rounds".
_ORDINAL = re.compile(r"(?<=test_)\d{4}(?=_)|(?:^|(?<= > ))(?:#\d+ |\d+ - )")
_LAYOUT = re.compile(r"""[\s'"`,;\\]|\bself\b""")
_HEADING = re.compile(r"\b(def|fn|func|test|it)\b")
_CALLS_AND_VALUES = re.compile(r'"[^"\n]*"|\w+(?=\()|-?\b\d[\d.]*|\b(?:[tT]rue|[fF]alse|None)\b')


@dataclass(frozen=True)
class Moves:
    """Each method matches tests that left with tests that came, one for one, and takes both from their counters."""

    changed: Collection[str]  # the files that differ
    old: Reader
    new: Reader

    def by_name(self, gone: Counter[Test], arrivals: Counter[Test]) -> dict[Test, Test]:
        # A file that only one side has can hold no pair, and a moved folder has thousands of tests.
        files = {file for file, _ in gone} & {file for file, _ in arrivals}
        keys: list[Key] = [
            lambda test, _: (test[0], leaf(test)) if test[1] and test[0] in files else None,
            lambda test, old: leaf(test) or None if self._may_have_moved(test, old) else None,
            lambda test, _: (test[0], _RANDOM.sub("", _ORDINAL.sub("", test[1]))),
        ]
        return _pair(gone, arrivals, keys)

    def by_source(self, gone: Counter[Test], arrivals: Counter[Test]) -> dict[Test, Test]:
        keys: list[Key] = [
            lambda test, _: (test[0], function(test)),
            lambda test, old: written(test) or None if self._may_have_moved(test, old) else None,
            lambda test, old: self._body(test, old) or None,
            self._generator,
        ]
        return _pair(gone, arrivals, keys) | self._rewritten(gone, arrivals)

    def _may_have_moved(self, test: Test, old: bool) -> bool:
        return not old or not test[0] or test[0] in self.changed

    def _source(self, test: Test, old: bool) -> str:
        file = test[0]
        return (
            blocks.source_of(file, (self.old if old else self.new)(file), written(test)) if file in self.changed else ""
        )

    def _body(self, test: Test, old: bool) -> str:
        return _LAYOUT.sub("", self._source(test, old).replace("\\", "").replace(written(test), "", 1))

    def _generator(self, test: Test, old: bool) -> Hashable:
        """What identifies the loop or template that named this test. None if the name is written in its file."""
        file, name = test
        if not file.endswith(blocks.SCRIPT) or leaf(test).replace("\\", "") in _unescaped(
            (self.old if old else self.new)(file)
        ):
            return None
        return file, name.removesuffix(leaf(test))

    def _rewritten(self, gone: Counter[Test], arrivals: Counter[Test]) -> dict[Test, Test]:
        """A test lives on if the new tests hold every line of it, or if a new table holds all its calls and values."""
        leaving = [test for test in gone.elements() if test[0] in self.changed]
        if not 0 < len(leaving) <= MAX_REWRITTEN:
            return {}
        sources = {test: self._source(test, old=False) for test in +arrivals}
        lines = {test: _lines(test, source) for test, source in sources.items()}
        tables = {test: _values(source) for test, source in sources.items() if function(test) != test[1]}
        everything = set().union(*lines.values())
        pairs = {}
        for test in leaving:
            source = self._source(test, old=True)
            # Less what a namesake that stayed still has.
            wanted = _lines(test, source) - _lines(test, self._source(test, old=False))
            values = _values(source) - {written(test)}
            heirs = [each for each in lines if wanted <= everything and wanted & lines[each]]
            heirs += [each for each in tables if wanted and len(values) > 1 and values <= tables[each]]
            if heir := next((each for each in heirs if arrivals[each] > 0), None):
                pairs[test] = heir
                gone[test] -= 1
                arrivals[heir] -= 1
        return pairs


def _pair(gone: Counter[Test], arrivals: Counter[Test], keys: list[Key]) -> dict[Test, Test]:
    pairs = {}
    for key in keys:
        if not (leaving := list(gone.elements())) or not (coming := list(arrivals.elements())):
            break
        waiting: dict[Hashable, list[Test]] = defaultdict(list)
        for test in reversed(coming):
            waiting[key(test, False)].append(test)
        waiting.pop(None, None)
        for test in leaving:
            if candidates := waiting.get(key(test, True)):
                pairs[test] = candidates.pop()
                gone[test] -= 1
                arrivals[pairs[test]] -= 1
    return pairs


def _lines(test: Test, source: str) -> set[str]:
    """The lines that do something, whatever their layout."""
    name = written(test)
    lines = (_LAYOUT.sub("", line) for line in source.splitlines() if not (name in line and _HEADING.search(line)))
    return {line for line in lines if re.search(r"\w", line) and not line.startswith(("#", "//"))}


@lru_cache(64)
def _values(source: str) -> frozenset[str]:
    return frozenset(_CALLS_AND_VALUES.findall(source.replace("'", '"')))


@lru_cache(64)
def _unescaped(text: str) -> str:
    return text.replace("\\", "")
