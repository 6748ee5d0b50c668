"""Give out each mission id once, even if the database has been lost."""

from __future__ import annotations

from dataclasses import dataclass

from harness.model.records import Mission
from harness.system.errors import DAMAGED, BadInput
from harness.system.record import Record
from harness.system.store import Store

# In a mission's folder, once it is in the database.
STORED, CHECKPOINT = "stored", "HANDOFF.md"


@dataclass(kw_only=True)
class LostMissions(Record):
    """How many mission ids a damaged database had given out."""

    count: int


def new_mission_id(store: Store) -> str:
    require_whole(store)  # an id that was given out twice would overwrite the work that is kept under it
    return _next_id(store)


def has_forgotten(store: Store) -> bool:
    """Whether a mission has left files that the database knows nothing of: it was emptied, deleted or set back."""
    with store.transaction():
        return any((store.path.parent / _next_id(store) / name).exists() for name in (STORED, CHECKPOINT))


def require_whole(store: Store) -> None:
    if has_forgotten(store):
        raise BadInput(DAMAGED.format(f"it has lost {_next_id(store)}"))


def _next_id(store: Store) -> str:
    return f"m{store.count(Mission) + sum(lost.count for lost in store.all(LostMissions)) + 1}"
