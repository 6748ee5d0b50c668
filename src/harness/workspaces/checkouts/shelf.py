"""A clean copy of what each lock file installs. Checkouts get copies of it, so none can change another's."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.system.git import Repo
from harness.system.locks import discard, lock
from harness.system.places import scratch_root
from harness.workspaces import provision
from harness.workspaces.checkouts import copies, trash
from harness.workspaces.checkouts.leftovers import remove

MAX_INSTALLS = 4


class Install(NamedTuple):
    key: str  # of everything that went into it
    origin: str  # the checkout in which it was made
    folders: list[str]
    built: bool = False  # it made something from the project's source
    outline: str = ""


def lock_file(repo: Repo, key: str) -> Path:
    """Held while the install is made or copied."""
    return _folder(repo) / f"{key}.lock"


def find(repo: Repo, key: str) -> Install | None:
    label = _folder(repo) / key / "install.json"
    try:
        install = Install(*json.loads(label.read_bytes()))
        os.utime(label.parent)
    except (OSError, ValueError):
        return None
    return install


def put(repo: Repo, install: Install) -> None:
    """A copy that does not fit on the disk is left out: the next checkout installs for itself."""
    entry = _folder(repo) / install.key
    _drop(entry)
    try:
        entry.mkdir(parents=True)
        for name in install.folders:
            copies.copy(Path(install.origin, name), entry / "files" / name)
        (entry / "install.json").write_text(json.dumps(install))
    except OSError:
        _drop(entry)
    trim(_folder(repo).parent, keep=MAX_INSTALLS)
    trash.empty()


def take(repo: Repo, install: Install, root: Path) -> bool:
    """Whether the install could be copied into the checkout at `root`."""
    if any(os.path.lexists(root / name) for name in install.folders):
        return False
    origin = Path(install.origin)
    try:
        for name in install.folders:
            copies.copy(_folder(repo) / install.key / "files" / name, root / name)
            copies.relocate(root / name, origin / name, origin, root)
    except OSError:
        for name in install.folders:
            remove(root / name)
        return False
    return True


def _folder(repo: Repo) -> Path:
    return scratch_root() / provision.repository_key(repo) / "installed"


def _drop(entry: Path) -> None:
    (entry / "install.json").unlink(missing_ok=True)  # first, so that half an entry is never taken for one
    remove(entry)


def trim(pool: Path, *, keep: int) -> None:
    """Throw away what was used longest ago."""
    used = {}
    for entry in filter(Path.is_dir, pool.glob("installed/*")):
        with suppress(FileNotFoundError):
            used[entry] = entry.stat().st_mtime_ns
    for entry in sorted(used, key=used.__getitem__, reverse=True)[keep:]:
        with lock(entry.with_name(f"{entry.name}.lock"), wait=False) as free:
            if free:
                trash.throw_away(entry)
    if pool.joinpath("installed").is_dir():
        with lock(pool / "trimming"):
            for file in pool.glob("installed/*.lock"):
                discard(file)
