"""Commits that have the code of one side and the tests of the other."""

from __future__ import annotations

from harness.gates import overlay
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
    return overlay.with_files(work.repo, work.head, work.base, whole, texts)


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
    return overlay.with_files(work.repo, work.base, work.head, whole, texts)


def blended(sides: Sides, change: Change) -> str:
    """A shared file with the work's code and the base's tests."""
    old = sides.read(sides.work.base, change.source) if change.source else ""
    return shared_files.blend(change.path, sides.read(sides.work.head, change.path), old, sides.commands)
