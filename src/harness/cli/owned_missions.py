"""Which mission `next` and `step` mean. It is apart from `Context`, so that other commands load no scheduler."""

from __future__ import annotations

from harness.cli.context import Context
from harness.engine.scheduling import schedule
from harness.engine.state import ownership
from harness.model.records import Mission


def mission_to_drive(context: Context, name: str | None, *, jobs_only: bool = False) -> Mission:
    """A session that owns several missions takes up whichever has something to do."""
    owned = [] if name or not context.caller.session else ownership.owned(context.project, context.caller.session)
    for mission in owned if len(owned) > 1 else []:
        agenda = schedule.agenda(context.project, mission)
        if agenda.jobs or any(start.role.command or not jobs_only for start in agenda.starts):
            return mission
    return context.mission(name)
