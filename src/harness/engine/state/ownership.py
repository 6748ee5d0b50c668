"""Which session drives a mission. Owning one only steers the hooks; it grants nothing."""

from __future__ import annotations

from pathlib import Path

from harness.model.records import Mission
from harness.project import Project


def marker(project: Project, session: str) -> Path:
    """A file that lets the sh launcher see, without starting Python, that the session has a mission."""
    return project.repo.state / "sessions" / Path(session).name


def take(project: Project, mission: Mission, session: str) -> None:
    """An empty session leaves the mission with no owner."""
    with project.store.editing(mission) as stored:
        mission.owner = stored.owner = session
        mission.nudged = stored.nudged = 0
        if stored.is_running:
            mission.reason = stored.reason = ""
        mission.wakings = stored.wakings = 0
    if session:
        marker(project, session).parent.mkdir(exist_ok=True)
        marker(project, session).touch()


def owned(project: Project, session: str) -> list[Mission]:
    return [mission for mission in project.store.all(Mission, owner=session) if session and mission.is_open]


def led(project: Project, session: str) -> list[Mission]:
    """Those whose agents it starts."""
    return [mission for mission in owned(project, session) if mission.is_plan]


def planning(project: Project, session: str) -> Path:
    """A file that says that a person has typed /harness:mission in the session."""
    return marker(project, f"{session}.planning")
