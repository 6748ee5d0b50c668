"""PreCompact: write the checkpoint that SessionStart hands back afterwards."""

from __future__ import annotations

from harness.hooks.events import serve_project
from harness.mission import checkpoint, ownership
from harness.project import Project
from harness.record import Json


def handle(project: Project, event: Json) -> None:
    for mission in ownership.owned(project, event["session_id"]):
        checkpoint.write(project, mission)


def main() -> int:
    return serve_project(handle)
