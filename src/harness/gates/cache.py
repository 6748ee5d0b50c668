"""Raw results of runs, kept by everything that went into them. Verdicts are always worked out afresh."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from harness import __version__
from harness.config.settings import Config
from harness.system.git import Repo
from harness.system.text import digest
from harness.workspaces import provision
from harness.workspaces.checkouts import dependencies, mirroring, turns, variables

MAX_BYTES = 200_000_000
MAX_ENTRIES = 1000


def key(repo: Repo, config: Config, commit: str, *parts: str) -> str:
    """Names one run: the commit's tree, how its checkout is prepared, and `parts`, such as the command."""
    copied = {
        name: digest(os.fsdecode(path.read_bytes())) for name, path in provision.copied_files(repo, config).items()
    }
    preparation = [__version__, config.setup, config.env, config.databases, copied]
    machine = [variables.fingerprint(repo, config), dependencies.borrowed_state(repo, config)]
    # A version is often worked out from the tags.
    tree_and_tags = repo.git("rev-parse", f"{commit}^{{tree}}", "--tags", "--symbolic", "--tags")
    return digest(tree_and_tags, mirroring.file_form(repo), json.dumps([preparation, machine], sort_keys=True), *parts)


@contextmanager
def turn(repo: Repo, *keys: str) -> Iterator[None]:
    """Wait for anyone who is making one of these runs, whose result is then here to be loaded."""
    while True:
        missing = _missing(repo, keys)
        locks = [repo.lock_file("run", key) for key in missing]
        with turns.turn(locks):
            try:
                # What was made during the wait is free for all to read.
                if missing == _missing(repo, keys):
                    yield
                    return
            finally:
                for path in locks:
                    path.unlink(missing_ok=True)


def load(repo: Repo, key: str) -> dict[str, Any] | None:
    path = _folder(repo) / f"{key}.json"
    try:
        data: dict[str, Any] = json.loads(path.read_bytes())
        os.utime(path)
    except (OSError, ValueError):
        return None
    return data


def save(repo: Repo, key: str, data: dict[str, Any]) -> None:
    """Store a run's result. Callers leave out time-outs and failures that a mended environment would get past."""
    folder = _folder(repo)
    folder.mkdir(parents=True, exist_ok=True)
    # Another process may be clearing the cache.
    with suppress(FileNotFoundError):
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
            file.write(json.dumps(data))
        os.replace(file.name, folder / f"{key}.json")
        _trim(folder)


def clear(repo: Repo) -> None:
    shutil.rmtree(_folder(repo), ignore_errors=True)
    dependencies.forget(repo)


def _missing(repo: Repo, keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if not (_folder(repo) / f"{key}.json").exists()]


def _folder(repo: Repo) -> Path:
    return repo.state / "runs"


def _trim(folder: Path) -> None:
    """Drop what was used longest ago."""
    entries = []
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            entries.append((path.stat(), path))
    entries.sort(key=lambda entry: entry[0].st_mtime_ns, reverse=True)
    size = 0
    for number, (status, path) in enumerate(entries):
        size += status.st_size
        if number and (number >= MAX_ENTRIES or size > MAX_BYTES):
            path.unlink(missing_ok=True)
