"""The one masker. `text.plain` applies it, and so all that is stored, printed or sent has passed through it.

It masks the known formats of credential, the secrets in the environment, and those in the files that `copy` names.
What is secret is a fact about the whole process, so it is kept here and not handed from call to call.
"""

from __future__ import annotations

import json
import re
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol
from urllib.parse import quote, quote_plus

from harness.system.errors import HarnessError
from harness.system.secrets import credentials, formats

MASK = "[secret]"
LISTING_SECONDS = 30  # for how long a list of the copied files is trusted


class Repository(Protocol):
    def copied_files(self) -> Mapping[str, Path]: ...

    def is_public(self, value: str) -> bool:
        """Whether the value is there for all to read, as a password that is also the project's name would be."""


class _Known:
    """The secret values that this process has met. None is forgotten: a replaced key may still be printed."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.repositories: dict[Path, Repository] = {}
        self.files: dict[Path, str] = {}  # each with its name
        self.listed = float("-inf")
        self._values: frozenset[str] | None = None
        self._read: dict[Path, tuple[int, int]] = {}
        self._public: dict[str, bool] = {}

    def values(self) -> frozenset[str]:
        with self.lock:
            if self._values is None:
                self._values = _all_spellings(credentials.in_environment())
            if time.monotonic() - self.listed > LISTING_SECONDS:
                self._list_files()
            for path, name in self.files.items():
                with suppress(OSError):
                    status = path.stat()
                    if self._read.get(path) != (stamp := (status.st_mtime_ns, status.st_size)):
                        self._values |= _all_spellings(credentials.in_file(name, path))
                        self._read[path] = stamp
            return self._values

    def is_public(self, value: str) -> bool:
        with self.lock:
            if value not in self._public:
                self._public[value] = False
                with suppress(HarnessError):
                    self._public[value] = any(each.is_public(value) for each in list(self.repositories.values()))
            return self._public[value]

    def _list_files(self) -> None:
        self.listed = float("inf")  # listing may word an error, which is masked in its turn
        try:
            for repository in list(self.repositories.values()):
                with suppress(HarnessError, OSError):
                    learn(repository.copied_files())
        finally:
            self.listed = time.monotonic()


_known = _Known()


def watch(key: Path, repository: Repository) -> None:
    """Mask this repository's secrets from now on. Its files are read when there is first something to mask."""
    with _known.lock:
        _known.repositories[key] = repository
        _known.listed = float("-inf")


def learn(files: Mapping[str, Path]) -> None:
    """Mask the secrets in these files from now on."""
    with _known.lock:
        _known.files.update({path: name for name, path in files.items()})


def mask(text: str, also: Collection[str] = ()) -> str:
    """`also` holds values that only the caller knows to be secret. Every line keeps its number."""
    spans = [(found.offset, found.offset + len(found.value)) for found in formats.find_likely(text)]
    for value in also:
        spans += _places(re.escape(value), text) if value in text else ()
    if len(text) >= credentials.SHORTEST:
        for value in _known.values():
            spans += _places_of_known(value, text) if value in text else ()
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], MASK]
        parts.append("\n" * text.count("\n", max(start, done), end))
        done = max(done, end)
    return "".join([*parts, text[done:]])


def spellings(value: str) -> set[str]:
    """The value as it is, and as it would stand in a URL or in a string of JSON or Python."""
    if re.fullmatch(r"[\w.~-]*", value, re.ASCII):
        return {value}
    raw = value.encode(errors="replace")
    quoted = (json.dumps(value), json.dumps(value, ensure_ascii=False), repr(value))
    return {value, quote(raw, safe=""), quote_plus(raw), *(each[1:-1] for each in quoted)}


def _all_spellings(found: Iterable[credentials.Credential]) -> frozenset[str]:
    return frozenset(spelling for each in found for spelling in spellings(each.value))


def _places_of_known(value: str, text: str) -> Iterable[tuple[int, int]]:
    if not credentials.is_random(value) and _known.is_public(value):
        return ()
    pattern = re.escape(value)
    return _places(pattern if credentials.is_distinctive(value) else rf"(?<![^\W_]){pattern}(?![^\W_])", text)


def _places(pattern: str, text: str) -> Iterator[tuple[int, int]]:
    return (match.span() for match in re.finditer(pattern, text))
