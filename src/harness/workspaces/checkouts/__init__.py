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

from harness.config.settings import Config
from harness.system.git import Repo
from harness.system.locks import lock
from harness.system.places import scratch_root
from harness.workspaces import provision
from harness.workspaces.checkouts import clones, dependencies, expiry, leftovers, submodules, variables

AS_IN_CI = {"CI": "true"}  # or else some runners watch for changes, ask a question or write a missing snapshot
USUAL_SLOTS = 4  # so many gates run at once on any machine, so having these costs no more disk


@contextmanager
def checkout(repo: Repo, config: Config, commit: str, gate: str = "") -> Iterator[provision.Site]:
    """A checkout of `commit` with `setup` run, for the caller alone. Raises SetupFailed.

    A `gate` gets the same one each time if it is free, where its tool's cache and bytecode are warm.
    """
    pool = scratch_root() / provision.repository_key(repo)
    expiry.sweep_daily()
    for slot in itertools.chain([_usual_slot(config, gate)], itertools.count(1)):
        # The lock is the repository's, since the slot also names a database and the pool may be in two places.
        with lock(repo.lock_file("checkout", str(slot)), wait=False) as free:
            if not free:
                continue
            clone = Repo(pool / f"gate-{slot}", pool / f"gate-{slot}/.git")
            clones.switch(repo, clone, commit, is_submodule=False)
            site = provision.lease(repo, config, clone.root, f"gate{slot}")
            site = site._replace(variables=AS_IN_CI | _pointing_here(repo, site.path) | site.variables)
            try:
                leftovers.clean(clone)
                submodules.fill(repo, clone, replace=True)
                dependencies.prepare(repo, config, site)
                yield site
            finally:
                provision.release(repo, config, site)
            return


def can_set_up(repo: Repo, config: Config, commit: str) -> bool:
    try:
        with checkout(repo, config, commit):
            return True
    except provision.SetupFailed:
        return False


def others(repo: Repo, path: Path) -> list[Path]:
    """Every other place where the project's code may be found: the user's worktrees, and the rest of the pool."""
    places = [*repo.worktrees(), *path.parent.glob("gate-*[0-9]")]
    return [place.resolve() for place in places if place != path]


def _usual_slot(config: Config, gate: str) -> int:
    names = [name for kind in ("tests", "command") for name, each in config.gates.items() if each.kind == kind]
    return 1 + names.index(gate) % USUAL_SLOTS if gate in names else 1


def _pointing_here(repo: Repo, path: Path) -> dict[str, str]:
    found = variables.pointing_at(path, others(repo, path))
    # Cargo goes by times, and would take what another checkout built in a shared folder for this one's.
    if "CARGO_TARGET_DIR" in os.environ or (path / "Cargo.toml").exists():
        found["CARGO_TARGET_DIR"] = str(path / "target")
    return found
