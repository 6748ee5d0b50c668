"""ConfigChange: a setting that switches the hooks off does not take effect if it was written during an agent's turn.

The guard refuses the writes that it can see. This catches those made by a script.
"""

from __future__ import annotations

from pathlib import Path

from harness.guard import policy, switches, turns
from harness.hooks.events import project_hook
from harness.project import Project
from harness.system.record import Json


@project_hook
def main(project: Project, event: Json) -> Json | None:
    file = Path(event.get("file_path", ""))
    if not (file.is_file() and turns.marker(project, event["session_id"]).exists()):
        return None
    if policy.pause(str(project.repo.common)) or not switches.in_settings(file.read_text(errors="replace"))[0]:
        return None
    reason = f"harness: {file} now switches the hooks off. This session ignores that; the next one will not."
    return {"decision": "block", "reason": reason, "systemMessage": reason}
