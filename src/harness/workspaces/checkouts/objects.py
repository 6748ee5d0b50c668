"""Keep what CMake compiled from one run of a command to the next, so that only changed sources compile again.

Only each target's object files are kept, with the flags and headers that they were made from. The build is configured
and linked afresh, so no old option, program or test output can decide a result.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from harness.config.settings import Config
from harness.system.git import Repo
from harness.system.text import digest
from harness.workspaces.checkouts import variables
from harness.workspaces.checkouts.leftovers import edits_will_show, remove

_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl")
_TARGETS = "**/CMakeFiles/*.dir"


def are_made_by(command: str) -> bool:
    return "cmake --build" in command


class Objects:
    """Those of one command, in the gate's checkout at `root`."""

    def __init__(self, repo: Repo, config: Config, root: Path, command: str) -> None:
        self._clone = Repo(root, root / ".git")
        store = self._clone.common / f"harness-objects-{digest(command)}"
        self._store, self._files, self._stamp = store, store / "files", store / "key"
        # A new header can hide one further along the search path, which no object knows of.
        headers = [name for name in self._clone.names("ls-files") if name.endswith(_HEADERS)]
        self._key = digest(variables.fingerprint(repo, config), *headers)

    def restore(self) -> None:
        with suppress(OSError):
            if self._stamp.read_text() == self._key and edits_will_show(self._clone, self._stamp.stat().st_mtime):
                for target in list(self._files.glob(_TARGETS)):
                    _move(target, self._clone.root / target.relative_to(self._files))
        remove(self._store)

    def put_away(self) -> None:
        """Not after a run that was killed, which may have left half an object."""
        root = self._clone.root
        caches = self._clone.names("ls-files", "--others", "--", ":(glob)**/CMakeCache.txt")
        with suppress(OSError):
            for name in caches:
                for target in list((root / name).parent.glob(_TARGETS)):
                    for counts in list(target.rglob("*.gcda")):  # coverage adds up from run to run
                        counts.unlink()
                    _move(target, self._files / target.relative_to(root))
            self._stamp.write_text(self._key)


def _move(source: Path, target: Path) -> None:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
