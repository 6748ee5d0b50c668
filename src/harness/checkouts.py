"""The pool of clean checkouts in which gates run.

Each is a clone that borrows the repository's objects, so it appears in none of the user's worktree or branch
lists, and a test that runs git there cannot reach their refs.
"""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import provision
from harness.config import Config
from harness.git import GitError, Repo
from harness.locks import lock
from harness.places import scratch_root


@contextmanager
def checkout(repo: Repo, config: Config, commit: str) -> Iterator[provision.Site]:
    """A checkout of `commit` with `setup` run, for the caller alone. Raises SetupFailed."""
    pool = scratch_root() / provision.repository_key(repo)
    for slot in itertools.count(1):
        # The lock is the repository's, since the slot also names a database and the pool may be in two places.
        with lock(repo.state / "locks" / f"checkout-{slot}", wait=False) as free:
            if not free:
                continue
            path = pool / f"gate-{slot}"
            _reset(repo, path, commit)
            site = provision.lease(repo, config, path, f"gate{slot}")
            try:
                provision.prepare(repo, config, site)
                yield site
            finally:
                provision.release(repo, config, site)
            return


def _reset(repo: Repo, path: Path, commit: str) -> None:
    clone = Repo(path, path / ".git")
    try:
        _switch(clone, commit)
    except GitError:
        # New, or damaged by a kill or by the user's `git gc`. Nothing in it is worth keeping.
        shutil.rmtree(path, ignore_errors=True)
        repo.git("clone", "--quiet", "--shared", "--no-checkout", "--template=", str(repo.common), str(path))
        _switch(clone, commit)


def _switch(clone: Repo, commit: str) -> None:
    own = (f"--git-dir={clone.common}", "-c", "core.hooksPath=/dev/null")
    clone.git(*own, "checkout", "--quiet", "--force", "--detach", commit)
    clone.git(*own, "clean", "-ffdxq")
