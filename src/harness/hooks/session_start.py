"""SessionStart: give workspaces their variables, and tell a session that owns a mission what comes next."""

from __future__ import annotations

import compileall
import os

from harness.driver.conversation import HOOKS_ARE_LIVE
from harness.engine.building import shell_env
from harness.engine.state import ownership
from harness.engine.steering import checkpoint, control, sessions, showing
from harness.hooks import repeating
from harness.hooks.events import context, host_pid, project_hook, serve
from harness.model.records import Mission
from harness.project import Project
from harness.system import claude_settings
from harness.system.places import plugin_root
from harness.system.record import Json


def cleared_session() -> str:
    """Where a session's id waits between the two halves of /clear: only the process is the same in both."""
    return f"cleared-{host_pid() or os.getppid()}"


@project_hook
def _start(project: Project, event: Json) -> Json | None:
    if env_file := os.environ.get("CLAUDE_ENV_FILE"):
        with open(env_file, "a", encoding="utf-8") as file:
            file.write(shell_env.loader(project))
    if claude_settings.is_sandboxed(project.repo):
        # Commands cannot write the plugin's folder from the sandbox, so after an update each would compile itself.
        compileall.compile_dir(plugin_root() / "src", quiet=2)
    if not project.store.path.exists():
        return None
    session = event["session_id"]
    if event.get("source") == "clear":
        sessions.renamed(project, cleared_session(), session)
    parts, paused = [], []
    for mission in ownership.owned(project, session):
        ownership.take(project, mission, session)
        if mission.iteration:
            from harness.report import iteration  # noqa: PLC0415 - slow to load, and few sessions begin in one

            parts.append(iteration.for_a_new_conversation(project, mission))
            how = iteration.how_to_go_on(project, mission, in_session=True)
            if how and event.get("source") != "compact":  # /clear has wiped the pause from the screen
                showing.mark_shown(project.store, mission)
                paused.append(f"{iteration.render(project, mission)}\n{how}")
            continue
        if mission.is_loop or mission.is_branch:
            parts += [f"{mission.id}: {mission.title}.", *checkpoint.next_steps(project, mission)]
            continue
        parts += [
            f"You lead the harness mission {mission.id} ({mission.title}). You schedule and never edit: do what "
            f"`harness next` says. The checkpoint is {checkpoint.write(project, mission)}. Next:",
            *checkpoint.next_steps(project, mission),
        ]
    if paused and repeating.is_needed():
        parts.append(repeating.request(project, event, "\n\n".join(paused)))
    if parts:
        return context(event, "\n".join(parts)) | ({"systemMessage": "\n\n".join(paused)} if paused else {})
    # The person is told, and the model is not, so that it is not drawn into another session's mission.
    others = [found for found in project.store.all(Mission) if found.is_open and found.is_plan]
    others = [found for found in others if not control.is_driven(project, found)]
    notices = [
        f"harness: {found.id} ({found.title}) is open. To drive it here: /harness:resume {found.id}" for found in others
    ]
    return {"systemMessage": "\n".join(notices[-3:])} if notices else None


def main() -> int:
    if os.environ.get("HARNESS_TOKEN"):
        return serve(lambda _: {"systemMessage": HOOKS_ARE_LIVE})
    return _start()
