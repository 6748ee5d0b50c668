"""Which tests an entry of a task's `changes_tests` means. Names repeat, and it must not excuse their namesakes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath

from harness.gates.tests.names import enclosing, function, named, subject
from harness.gates.tests.results import Test
from harness.gates.work import Promise
from harness.globs import matching


def meanings(pattern: str, tests: Iterable[Test], paths: Sequence[str] = ()) -> dict[Test, list[Test]]:
    """Each test, group, file or folder that the name may mean, with its tests: those nearest to the task's `paths`."""
    found = named(pattern, tests)
    places = defaultdict(list)
    for test in named(pattern, found, from_root=True) or found:
        place = next((each for each in enclosing(test) if named(pattern, [each])), (test[0], function(test)))
        places[place].append(test)
    nearness = {place: _nearness(group[0][0], paths) for place, group in places.items()}
    nearest = max(nearness.values(), default=None)
    return {place: group for place, group in places.items() if nearness[place] == nearest}


def excused(promise: Promise, tests: Collection[Test]) -> set[Test]:
    """Of the base's `tests`, those that the task may change. A name that could mean several excuses none."""
    found: set[Test] = set()
    for pattern in promise.changes_tests:
        if "*" in pattern or promise.gathers:
            found.update(named(pattern, tests))
        elif len(places := meanings(pattern, tests, promise.paths)) == 1:
            found.update(*places.values())
    return found


def _nearness(file: str, paths: Sequence[str]) -> tuple[bool, int, bool]:
    """Whether the paths cover the file, how many folders it shares with one, and whether it is named after one."""
    wanted = [PurePosixPath(path.lstrip("/")).parts for path in paths if not path.startswith("!")]
    folders = PurePosixPath(file).parent.parts
    sizes = range(len(folders) + 1)
    shared = max((size for parts in wanted for size in sizes if parts[:size] == folders[:size]), default=0)
    words = {part.partition(".")[0] for parts in wanted for part in parts}
    return bool(matching(paths, [file])), shared, subject(file) in words
