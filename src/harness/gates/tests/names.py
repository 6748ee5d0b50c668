"""Tests' names: their parts, and how people refer to them in a plan or a config."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import combinations, product
from posixpath import basename, dirname

from harness.gates.tests.results import Test

_SEPARATOR = re.compile(r"::| > ")
_JOINS = re.compile(r"(?:::|[\s>›./#:])+")  # noqa: RUF001
_TEST_AFFIX = re.compile(r"^test[-_]|[-_]?([tT]ests?|[sS]pec)$")


def function(test: Test) -> str:
    """The name without its parameters or subtests: what is written once in the file."""
    file, name = test
    if file.endswith(".go"):
        return name.partition("/")[0]
    return name.partition("[")[0] or name if name.endswith("]") else name


def leaf(test: Test) -> str:
    """The name without the classes, modules or groups around it."""
    stem = function(test)
    return _last_part(stem) + test[1][len(stem) :]


def written(test: Test) -> str:
    """The name as it stands in the source."""
    return _last_part(function(test))


def subject(file: str) -> str:
    """What a file of tests is named after: `cart`, for test_cart.py and for cart.spec.ts."""
    return _TEST_AFFIX.sub("", basename(file).partition(".")[0])


def enclosing(test: Test) -> Iterator[Test]:
    """The folders, the file and the groups around a test, from the outside in."""
    file, stem = test[0], function(test)
    yield from ((file[: slash.start()], "") for slash in re.finditer("/", file))
    yield file, ""
    yield from ((file, stem[: separator.start()]) for separator in _SEPARATOR.finditer(stem))


def named(pattern: str, tests: Iterable[Test], from_root: bool = False) -> list[Test]:
    """The tests that `pattern` names: a test, a group of them, a file or a folder. `*` stands for any text.

    With `from_root`, only those whose path it gives from the top of the repository.
    """
    wanted = _spaced(pattern)
    glob = re.sub(r"[\[?]", r"[\g<0>]", wanted)
    word = max(wanted.replace("*", " ").split(), key=len, default="")
    return [
        test
        for test in tests
        if (word in test[0] or word in test[1]) and any(fnmatchcase(form, glob) for form in _forms(test, from_root))
    ]


def _forms(test: Test, from_root: bool) -> Iterator[str]:
    """Every run of whole parts of the test's path and name, so that no word is matched within a sentence."""
    file, name = test
    stem = function(test)
    *groups, last = _SEPARATOR.split(stem)
    # tests/test_a.py::A::b is also tests.test_a.A.b, and cart/a_test.go::TestB is cart.TestB.
    paths = [file, file.rpartition(".")[0], *([dirname(file)] if file.endswith(".go") else [])]
    for path in filter(None, paths) if from_root else paths:
        # Whoever gives the file seldom adds the class or group.
        for between, ending in product({(), tuple(groups)}, {last, last + name[len(stem) :]}):
            parts = [_spaced(part) for part in (*path.split("/"), *between, ending) if part]
            spans = combinations(range(len(parts) + 1), 2)
            yield from (" ".join(parts[start:end]) for start, end in spans if not (from_root and start))


def _last_part(name: str) -> str:
    return name.rpartition("::")[2].rpartition(" > ")[2]


def _spaced(name: str) -> str:
    """Runners and people join the parts of a name in many ways."""
    return _JOINS.sub(" ", name).strip()
