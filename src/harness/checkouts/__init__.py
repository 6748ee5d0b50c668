"""The pool of clean checkouts in which gates run.

Each is a clone that borrows the repository's objects, so it appears in none of the user's worktree or branch
lists, and a test that runs git there cannot reach their refs.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import provision
from harness.checkouts import clones, leftovers
from harness.checkouts.dependencies import Dependencies
from harness.config import Config
from harness.git import Repo
from harness.locks import lock
from harness.places import scratch_root

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV")


@contextmanager
def checkout(repo: Repo, config: Config, commit: str) -> Iterator[provision.Site]:
    """A checkout of `commit` with `setup` run, for the caller alone. Raises SetupFailed."""
    pool = scratch_root() / provision.repository_key(repo)
    for slot in itertools.count(1):
        # The lock is the repository's, since the slot also names a database and the pool may be in two places.
        with lock(repo.state / "locks" / f"checkout-{slot}", wait=False) as free:
            if not free:
                continue
            clone = clones.switched(repo, pool / f"gate-{slot}", commit)
            site = provision.lease(repo, config, clone.root, f"gate{slot}")
            site = site._replace(variables=_pointing_here(repo, site.path) | site.variables)
            try:
                _prepare(repo, config, clone, site)
                yield site
            finally:
                provision.release(repo, config, site)
            return


def others(repo: Repo, path: Path) -> list[Path]:
    """Every other place where the project's code may be found: the user's worktrees, and the rest of the pool."""
    places = [*repo.worktrees(), *path.parent.glob("gate-*[0-9]")]
    return [place.resolve() for place in places if place != path]


def _prepare(repo: Repo, config: Config, clone: Repo, site: provision.Site) -> None:
    dependencies = Dependencies(repo, config, clone)
    kept = leftovers.clean(clone, keep_dependencies=dependencies.current)
    dependencies.forget()
    borrowed = dependencies.borrow()
    try:
        provision.prepare(repo, dependencies.config(installed=kept), site)
    except provision.SetupFailed as error:
        if not (kept or borrowed):
            raise
        # Some commands, such as `uv venv`, refuse to work over what is already there.
        leftovers.clean(clone, keep_dependencies=False)
        if "VIRTUAL_ENV" in site.variables:  # or else `pip` would be the user's, and change their environment
            dependencies.borrow()
        try:
            provision.prepare(repo, config, site)
        except provision.SetupFailed as again:
            raise (error if borrowed else again) from None
    dependencies.remember()


def _pointing_here(repo: Repo, path: Path) -> dict[str, str]:
    """Inherited variables that lead to the user's own files, led to the same files in this checkout."""
    homes = sorted(others(repo, path), key=lambda home: -len(home.parts))

    def moved(name: str, entry: str) -> list[str]:
        real = Path(entry).resolve() if os.path.isabs(entry) else None
        home = next((home for home in homes if real and real.is_relative_to(home)), None)
        if not real or not home or "site-packages" in real.parts:
            return [entry]
        # A program that git ignores is still needed, and is only there.
        return [str(path / real.relative_to(home)), *([entry] if name == "PATH" else [])]

    found = {
        name: ":".join(place for entry in os.environ[name].split(":") for place in moved(name, entry))
        for name in _SEARCH_PATHS
        if name in os.environ
    }
    # Cargo goes by times, and would take what another checkout built in a shared folder for this one's.
    if "CARGO_TARGET_DIR" in os.environ or (path / "Cargo.toml").exists():
        found["CARGO_TARGET_DIR"] = str(path / "target")
    return found
