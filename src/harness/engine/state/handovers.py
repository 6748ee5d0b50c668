"""A mission that a typed command handed to a driver in the background, and the Claude Code process that follows it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from harness.project import Project
from harness.system.locks import is_held
from harness.system.record import Record

AGENTS_CAN_START = "harness: agents can start."  # what a session that leads is woken with


@dataclass(kw_only=True)
class Handover(Record):
    """Its id is the mission's."""

    host: int  # the process id of Claude Code, which stays the same across /clear
    leads: bool = False  # the session starts the agents, and the driver runs only the gates and the door
    told: list[str] = field(default_factory=list)  # what the session already knows, of the things that still apply
    restarts: int = 0  # of a driver that was killed
    over: bool = False  # the session has heard of the mission's end


def driver_lock(project: Project, mission_id: str, *, leads: bool) -> Path:
    """A driver that starts the agents holds the same lock as `harness run`."""
    return project.repo.lock_file(mission_id, "steps" if leads else "run")


def is_stepped(project: Project, mission_id: str) -> bool:
    """Whether a driver runs the gates and the door for a session that leads."""
    return is_held(driver_lock(project, mission_id, leads=True))


def has_driver(project: Project, mission_id: str) -> bool:
    """Of either kind: one that starts the agents too, or one that leaves those to a session."""
    return is_stepped(project, mission_id) or is_held(driver_lock(project, mission_id, leads=False))


def marker(project: Project, host: int) -> Path:
    """A file that lets the sh launcher see, without starting Python, that this Claude Code follows a mission."""
    return project.repo.state / "sessions" / f"host-{host}"


def of_host(project: Project, host: int) -> list[Handover]:
    return [each for each in project.store.all(Handover) if each.host == host]


def withdraw(project: Project, host: int) -> None:
    """That Claude Code is closing. Each of its drivers ends when it finds its record gone."""
    for handover in of_host(project, host):
        project.store.delete(handover)
    marker(project, host).unlink(missing_ok=True)
