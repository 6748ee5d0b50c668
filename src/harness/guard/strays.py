"""Moves of the protected branch, during an agent's turn, that came neither through the door nor from upstream."""

from __future__ import annotations

import time
from dataclasses import dataclass

from harness.guard import policy
from harness.project import Project
from harness.system.record import Record
from harness.system.text import one_line

SHOWN_FOR = 7 * 24 * 3600


@dataclass(kw_only=True)
class Stray(Record):
    branch: str
    old: str
    new: str
    how: str  # as git's reflog has it
    at: float
    told: bool = False

    def __str__(self) -> str:
        how = f" ({one_line(self.how, 80)})" if self.how else ""
        return (
            f"{self.branch} moved during an agent's turn without passing the gates{how}. Nothing was undone.\n"
            f"If you did not do that yourself, see what changed: git diff {self.old[:12]} {self.new[:12]}\n"
            "Clear this notice with: harness status --dismiss"
        )


def recent(project: Project) -> list[Stray]:
    return [stray for stray in project.store.all(Stray) if stray.at > time.time() - SHOWN_FOR]


def dismiss(project: Project, by: str) -> None:
    with project.store.transaction():
        for stray in project.store.all(Stray):
            project.store.log("stray_dismissed", by=by, old=stray.old, new=stray.new)
            project.store.delete(stray)


def notices(project: Project) -> list[str]:
    """What `harness status` says of the guard."""
    pause = policy.pause(str(project.repo.common))
    return [*map(str, recent(project)), *([f"The guard is {pause}. Switch it on with: harness off 0"] if pause else [])]


def untold(project: Project) -> list[Stray]:
    """The unexplained moves that nobody has been told of. They are marked as told."""
    with project.store.transaction():
        found = project.store.all(Stray, told=False)
        for stray in found:
            stray.told = True
            project.store.put(stray)
    return found
