"""PreCompact: write the checkpoint that SessionStart hands back afterwards."""

from __future__ import annotations

from harness.engine.state import ownership
from harness.engine.steering import checkpoint
from harness.hooks.events import project_hook
from harness.project import Project
from harness.system.record import Json


@project_hook
def main(project: Project, event: Json) -> None:
    for mission in ownership.owned(project, event["session_id"]):
        checkpoint.write(project, mission)
