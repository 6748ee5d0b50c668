"""Everything that a piece of work would add to the repository: each version of each file, and each message."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass

from harness.gates.work import Work

MAX_BYTES = 20_000_000


@dataclass(frozen=True)
class Addition:
    id: str
    path: str  # empty for a commit's message
    text: str | None  # None where it is over MAX_BYTES


def additions(work: Work) -> Iterator[Addition]:
    """Binary files are left out. Files are read a batch at a time, so memory stays bounded."""
    listed = work.repo.git("rev-list", "--objects", *work.commits, work.head, "--not", work.base)
    form = "--batch-check=%(objectname) %(objecttype) %(objectsize) %(rest)"
    batch: list[tuple[str, int, str]] = []
    total = 0
    for line in filter(None, work.repo.git("cat-file", form, stdin=listed and listed + "\n").split("\n")):
        name, kind, size, path = line.split(" ", 3)
        if kind == "tree":
            continue
        if int(size) > MAX_BYTES:
            yield Addition(name, path, None)
            continue
        batch.append((name, int(size), path))
        total += int(size)
        if total > MAX_BYTES:
            yield from _read(work, batch)
            batch, total = [], 0
    yield from _read(work, batch)


def added_by(work: Work, addition: Addition) -> str:
    """The short name of the first commit that holds this."""
    if not addition.path:
        return addition.id[:10]
    wanted = ("--format=%H", "--no-patch", "--no-show-signature", "--diff-merges=first-parent", "--reverse")
    found = work.repo.git("log", *wanted, f"--find-object={addition.id}", *work.commits, "--not", work.base)
    return (found or work.commits[0])[:10]


def _read(work: Work, batch: list[tuple[str, int, str]]) -> Iterator[Addition]:
    stream = os.fsencode(work.repo.git("cat-file", "--batch", stdin="".join(f"{name}\n" for name, _, _ in batch)))
    start = 0
    for name, size, path in batch:
        start = stream.index(b"\n", start) + 1
        content = stream[start : start + size]
        start += size + 1
        # As git decides it.
        if b"\0" not in content[:8000]:
            yield Addition(name, path, os.fsdecode(content))
