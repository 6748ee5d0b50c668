"""A file for each outside action that was attempted, so that losing the database cannot make one happen twice."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path

from harness.system.record import Json
from harness.system.store import Store
from harness.system.text import digest


def write(store: Store, entry: Json) -> None:
    """Keep a copy of the entry on disk. Call this inside the transaction that stores the entry."""
    draft = _file(store, entry["id"]).with_suffix(".new")
    draft.parent.mkdir(exist_ok=True)
    with draft.open("w", encoding="utf-8") as file:
        json.dump(entry, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(draft.with_suffix(".json"))


def read(store: Store, key: str) -> Json:
    return _load(_file(store, key))


def keys(store: Store) -> list[str]:
    return [entry["id"] for entry in map(_load, sorted(_file(store, "").parent.glob("*.json"))) if entry]


def _load(file: Path) -> Json:
    with suppress(FileNotFoundError, ValueError):
        return dict(json.loads(file.read_bytes()))
    return {}


def _file(store: Store, key: str) -> Path:
    return store.path.parent / "actions" / f"{digest(key)}.json"
