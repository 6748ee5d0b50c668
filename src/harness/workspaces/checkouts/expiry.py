"""Remove pooled checkouts and installed dependencies that nobody is likely to need. All can be made again."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from harness.system.git import Repo
from harness.system.locks import lock
from harness.system.places import scratch_root
from harness.workspaces import provision
from harness.workspaces.checkouts import shelf, trash

DAY = 24 * 3600
UNUSED_DAYS = 7
_POOL = re.compile(r"[0-9a-f]{8}")


def shrink(repo: Repo) -> None:
    """Leave one checkout and one install, which keep the next check quick. The next sweep frees the space."""
    pool = scratch_root() / provision.repository_key(repo)
    for clone in _clones(pool):
        if clone.name != "gate-1":
            _remove(clone, repo.common)
    shelf.trim(pool, keep=1)


def sweep_daily() -> None:
    stamp = scratch_root() / "swept"
    if _idle_seconds(stamp) > DAY:
        stamp.touch()
        sweep()


def sweep() -> None:
    """Every repository's, since one that was moved or deleted cannot see to its own. Workspaces hold work, and stay."""
    for pool in scratch_root().iterdir():
        if _POOL.fullmatch(pool.name):
            with suppress(OSError):  # another sweep was quicker, say
                _sweep_pool(pool)
    trash.empty()


def _sweep_pool(pool: Path) -> None:
    is_orphaned = False
    for clone in _clones(pool):
        owner = _owner(clone)
        gone = owner is not None and not (owner / "HEAD").exists()
        is_orphaned = is_orphaned or gone
        if gone or _idle_seconds(clone, clone / ".git") > UNUSED_DAYS * DAY:
            _remove(clone, owner)
    installs = [entry for entry in pool.glob("installed/*") if entry.is_dir()]
    if is_orphaned or _idle_seconds(*installs) > UNUSED_DAYS * DAY:
        shelf.trim(pool, keep=0)
    if is_orphaned and {entry.name for entry in pool.iterdir()} <= {"installed", "trimming"}:
        trash.throw_away(pool)


def _clones(pool: Path) -> list[Path]:
    return list(pool.glob("gate-*[0-9]"))


def _owner(clone: Path) -> Path | None:
    """The git directory whose objects it borrows."""
    try:
        return Path(os.fsdecode((clone / ".git/objects/info/alternates").read_bytes()).removesuffix("\n")).parent
    except OSError:
        return None


def _idle_seconds(*paths: Path) -> float:
    changed = 0.0
    for path in paths:
        with suppress(FileNotFoundError):
            changed = max(changed, path.stat().st_mtime)
    return time.time() - changed


def _remove(clone: Path, owner: Path | None) -> None:
    """Unless a gate is running in it."""
    import psutil  # noqa: PLC0415 - slow to load

    if owner and (owner / "harness").is_dir():
        with lock(owner / "harness/locks" / clone.name.replace("gate", "checkout"), wait=False) as free:
            if free:
                trash.throw_away(clone)
    elif not any(Path(process.info["cwd"] or "/").is_relative_to(clone) for process in psutil.process_iter(["cwd"])):
        trash.throw_away(clone)
