"""Which tests an entry of a task's `changes_tests` means. Names repeat, and it must not excuse their namesakes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import PurePosixPath

from harness.gates.tests.names import enclosing, function, named, subject, written
from harness.gates.tests.results import Test
from harness.gates.work import Promise
from harness.system.globs import matching

Read = Callable[[str], str]  # the text of a file on the base


def meanings(pattern: str, tests: Iterable[Test], read: Read, paths: Sequence[str] = ()) -> dict[Test, list[Test]]:
    """Each test, group, file or folder that the name may mean, with its tests: those nearest to the task's `paths`."""
    found = named(pattern, tests)
    places = defaultdict(list)
    for test in named(pattern, found, from_root=True) or found:
        around = next((each for each in enclosing(test) if named(pattern, [each])), None)
        places[around or _as_written(test, read)].append(test)
    nearness = {place: _nearness(group[0][0], paths) for place, group in places.items()}
    nearest = max(nearness.values(), default=None)
    return {place: group for place, group in places.items() if nearness[place] == nearest}


def excused(promise: Promise, tests: Collection[Test], read: Read) -> set[Test]:
    """Of the base's `tests`, those that the task may change. A name that could mean several excuses none."""
    found: set[Test] = set()
    for pattern in promise.changes_tests:
        if "*" in pattern or promise.gathers:
            found.update(named(pattern, tests))
        elif len(places := meanings(pattern, tests, read, promise.paths)) == 1:
            found.update(*places.values())
    return found


def _as_written(test: Test, read: Read) -> Test:
    """A test that several classes of a file inherit is written once, and an edit to it changes them all."""
    file, name = test[0], written(test)
    once = file and len(re.findall(rf"(?<!\w){re.escape(name)}(?!\w)", read(file))) < 2
    return file, name if once else function(test)


def _nearness(file: str, paths: Sequence[str]) -> tuple[bool, int, bool]:
    """Whether the paths cover the file, how many folders it shares with one, and whether it is named after one."""
    wanted = [PurePosixPath(path.lstrip("/")).parts for path in paths if not path.startswith("!")]
    folders = PurePosixPath(file).parent.parts
    sizes = range(len(folders) + 1)
    shared = max((size for parts in wanted for size in sizes if parts[:size] == folders[:size]), default=0)
    words = {part.partition(".")[0] for parts in wanted for part in parts}
    return bool(matching(paths, [file])), shared, subject(file) in words
