"""What `status` shows to a person."""

from __future__ import annotations

import sys

from harness.cli.context import Context, say
from harness.engine.scheduling import waiting
from harness.engine.state.mission_ids import require_whole
from harness.guard import strays
from harness.model.records import Mission, Task, TaskState
from harness.report import board, status
from harness.system.text import one_line


def show(context: Context, name: str | None, watch: bool) -> None:
    project = context.project
    for notice in strays.notices(project):
        say(f"{notice}\n")
    if not name and not project.store.count(Mission):
        require_whole(project.store)
        say("No mission yet. Start one with /harness:mission, or: harness plan FILE")
        for wait in waiting.of_actions(project):
            say(board.as_text([[], *board.question(wait)]))
        return
    found = context.mission_or_task(name or None)
    if isinstance(found, Task) and not watch:
        say(status.of_task(project, found))
    else:
        _show_mission(context, context.mission_of(found), watch)


def _show_mission(context: Context, mission: Mission, watch: bool) -> None:
    project = context.project
    if watch or sys.stdout.isatty():
        from harness.report import terminal  # noqa: PLC0415 - rich is slow to load

        (terminal.watch if watch else terminal.show)(project, mission)
    else:
        say(status.of_mission(project, mission))
    for other in project.store.all(Mission):
        if other.is_open and other.id != mission.id:
            held = len(project.store.all(Task, other.id, state=TaskState.HELD))
            state = f"{held} waiting for you" if held else other.state.replace("_", " ")
            say(f"Also open: {other.id} ({one_line(other.title, 40)}), {state}")
