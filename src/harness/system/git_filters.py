"""Git's content filters and line endings, as they affect a checkout other than the user's own."""

from __future__ import annotations

import filecmp
import os
import re
import tempfile
from pathlib import Path

from harness.system.git import Repo

# A filter's command may well use these words, and each checkout has its own.
GITS_OWN = frozenset(
    ("HEAD", "config", "description", "harness", "hooks", "index", "info", "logs", "modules", "objects", "refs")
) | {"packed-refs", "reftable", "shallow", "worktrees"}


def share_state(repo: Repo, git_dir: Path) -> None:
    """Link what filters keep in the user's git directory, such as git-crypt's key and LFS's files, into another."""
    defined = repo.attempt("config", "--get-regexp", r"^filter\.").stdout
    words = {*re.findall(r"[\w-]+", defined), *re.findall(r"\w[\w.-]*", defined)}
    for name in words - GITS_OWN:
        if (repo.common / name).exists() and not os.path.lexists(git_dir / name):
            (git_dir / name).symlink_to(repo.common / name)


def as_checked_out(here: Repo, names: list[str]) -> set[str]:
    """Those of these files that are just as git writes them, although it may call them modified.

    It does so for a file that was committed with CRLF before .gitattributes said that it is text.
    """
    if not names:
        return set()
    with tempfile.TemporaryDirectory() as folder:
        here.attempt("checkout-index", f"--prefix={folder}/", "-z", "--stdin", stdin="\0".join(names))
        return {name for name in names if _is_same(Path(folder, name), here.root / name)}


def _is_same(one: Path, other: Path) -> bool:
    if not all(path.is_file() and not path.is_symlink() for path in (one, other)):
        return False
    return os.access(one, os.X_OK) == os.access(other, os.X_OK) and filecmp.cmp(one, other, shallow=False)
