"""Commits that have the code of one side and the tests of the other."""

from __future__ import annotations

from harness.gates.tests.changes import shared_files
from harness.gates.tests.changes.sides import Change, Sides


def old_tests_on_new_code(sides: Sides) -> str:
    work = sides.work
    texts = {
        change.path: blended(sides, change)
        for change in sides.changes
        if change.side == "shared" and change.status != "D"
    }
    whole = [change.path for change in sides.changes if change.side != "shared"]
    return _commit(sides, work.head, work.base, whole, texts)


def new_tests_on_old_code(sides: Sides) -> str:
    work = sides.work
    texts = {
        change.source: shared_files.blend(
            change.path, sides.read(work.base, change.source), sides.read(work.head, change.path), sides.commands
        )
        for change in sides.changes
        if change.side == "shared" and change.source and change.status != "D"
    }
    # Where it is a guess that a file is test data, leaving it with the code gives the work the benefit of the doubt.
    whole = [change.path for change in sides.changes if change.side in ("whole", "runner")]
    return _commit(sides, work.base, work.head, whole, texts)


def blended(sides: Sides, change: Change) -> str:
    """A shared file with the work's code and the base's tests."""
    old = sides.read(sides.work.base, change.source) if change.source else ""
    return shared_files.blend(change.path, sides.read(sides.work.head, change.path), old, sides.commands)


def _commit(sides: Sides, code: str, tests: str, whole: list[str], texts: dict[str, str]) -> str:
    """`code`, with the `whole` paths as they are in `tests`, and with these `texts`."""
    repo = sides.work.repo
    words = repo.names("diff-tree", "-r", "--no-renames", code, tests)
    differing = {path: line.split() for line, path in zip(words[::2], words[1::2], strict=True)}
    entries = [(differing[path][1], differing[path][3], path) for path in whole]
    for path, text in texts.items():
        if text != sides.read(code, path):
            entries.append((differing[path][0][1:], repo.git("hash-object", "-w", "--stdin", stdin=text), path))
    # Mode 000000 removes a path, and those go first in case a file takes a folder's place.
    tree = repo.tree_with(code, [f"{mode} {blob}\t{path}" for mode, blob, path in sorted(entries)])
    return repo.scratch_commit(tree, code)
