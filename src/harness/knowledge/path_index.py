"""Match many patterns against one list of paths, without trying every pattern on every path."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from harness.system import globs

SCANS = 20  # patterns that are answered by a plain scan, which costs less than building the index
_PIECE = 3  # characters


class PathIndex:
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = list(paths)
        self._answers: dict[tuple[str, ...], frozenset[str]] = {}

    def matching(self, patterns: Iterable[str]) -> frozenset[str]:
        """The same paths as `globs.matching` gives."""
        key = tuple(patterns)
        if key not in self._answers:
            self._answers[key] = self._look_up(key)
        return self._answers[key]

    def _look_up(self, patterns: tuple[str, ...]) -> frozenset[str]:
        if len(patterns) > 1 and not any(pattern.startswith("!") for pattern in patterns):
            # Many entries share a wide pattern, which is then matched once.
            return frozenset[str]().union(*(self.matching([pattern]) for pattern in patterns))
        candidates = {path for pattern in patterns if not pattern.startswith("!") for path in self._near(pattern)}
        return frozenset(globs.matching(patterns, candidates))

    def _near(self, pattern: str) -> list[str]:
        """Every path that can match: it holds each run of plain characters in the pattern."""
        plain = re.split(r"[\[\\]", pattern)[0]
        runs = [run for run in re.split(r"[*?/\s]+", plain) if run.strip(".")]
        pieces = [piece for run in runs for piece in _pieces(run)]
        paths = self.paths
        if pieces and len(self._answers) >= SCANS:
            paths = min((self._holders.get(piece, []) for piece in pieces), key=len)
        for run in runs:
            paths = [path for path in paths if run in path]
        return paths

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        holders = defaultdict(list)
        for path in self.paths:
            for piece in _pieces(path):
                holders[piece].append(path)
        return holders


def _pieces(text: str) -> set[str]:
    return {text[start : start + _PIECE] for start in range(len(text) - _PIECE + 1)}
