"""Find the paths that a text cites in backticks, and which of them are gone."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property
from pathlib import PurePosixPath

from harness.knowledge.outline import Passage
from harness.knowledge.path_index import PathIndex
from harness.system.git import Repo

# A path, then perhaps a place in it: `src/a.py:12`, `src/a.py::name`, `docs/a.md#part`.
_CITATION = re.compile(r"(?:\./)?(?P<path>[\w.][\w.@+$*()\[\]/-]*)(?::[\w:.,()-]+|#[\w-]+)?")


class Tree:
    """The files of a working tree, committed or not."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @cached_property
    def files(self) -> list[str]:
        listed = self.repo.names("ls-files", "--cached", "--others", "--exclude-standard")
        return sorted(set(listed) - set(self.repo.names("ls-files", "--deleted")))

    @cached_property
    def index(self) -> PathIndex:
        return PathIndex(self.files)

    @cached_property
    def _paths(self) -> set[str]:
        """Files and folders, also as people shorten them: without leading folders, or as an import names them."""
        whole = {str(path) for file in self.files for path in (file, *PurePosixPath(file).parents)}
        tails = {path.split("/", cut)[-1] for path in whole for cut in range(path.count("/") + 1)}
        return tails | {posixpath.splitext(file)[0] for file in self.files if "/" in file}

    @cached_property
    def _deleted_from_root(self) -> set[str]:
        """History is all that tells a vanished `setup.py` from `console.log`."""
        deletions = ("log", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=D", "-n500")
        committed = self.repo.attempt(*deletions, "--", ":(glob)*").stdout.split("\0")
        return {*committed, *self.repo.names("ls-files", "--deleted")}

    def has(self, path: str) -> bool:
        if "*" in path:
            return bool(self.index.matching([path]))
        return path.rstrip("/") in self._paths

    def cited(self, passage: Passage) -> list[str]:
        """What the passage cites that exists."""
        named = [span for span in passage.code if self.has(span.partition(":")[0])]  # a name may hold spaces
        return named + [path for path in _candidates(passage) if self.has(path)]

    def vanished(self, passage: Passage) -> list[str]:
        return [
            path
            for path in _candidates(passage)
            if not self.has(path) and self._is_meant_as_path(path) and not self._is_ignored(path)
        ]

    def _is_meant_as_path(self, path: str) -> bool:
        """`application/json` and `golang.org/x/net` are not."""
        first, slash, rest = path.partition("/")
        if not slash:
            return "." in path and path in self._deleted_from_root
        if (self.repo.root / first).is_dir():
            return first != ".."
        return "." not in first.lstrip(".") and bool(re.search(r"(^|/|\.[A-Za-z]\w*)$", rest))

    def _is_ignored(self, path: str) -> bool:
        """Build output and local settings come and go."""
        return self.repo.attempt("check-ignore", "--quiet", "--", path).returncode == 0


def _candidates(passage: Passage) -> list[str]:
    matches = (_CITATION.fullmatch(span) for span in passage.code if len(span) < 250)
    return [match["path"] for match in matches if match and not match["path"].startswith("..")]
