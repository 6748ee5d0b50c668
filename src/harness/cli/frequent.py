"""The calls that agents make on every turn. In their usual form they skip click, which doubles their start-up."""

from __future__ import annotations

from harness.cli.context import Context, say, say_json
from harness.engine.state import lookup
from harness.model.records import Mission, Task, require_whole
from harness.system.record import Json


def answer(args: list[str], context: Context) -> bool:
    match args:
        case ["next", "--json"]:
            say_json({"actions": actions(context, context.mission_to_drive(None))})
        case ["status", "--json"]:
            say_json(status(context, None))
        case ["claim", name] if not name.startswith("-"):
            say(claim(context, name))
        case _:
            return False
    return True


def actions(context: Context, mission: Mission) -> list[Json]:
    from harness.engine.scheduling import schedule

    return schedule.actions(schedule.agenda(context.project, mission), in_session=bool(context.caller.session))


def status(context: Context, name: str | None) -> Json:
    from harness.guard import strays
    from harness.report.status import as_json

    project = context.project
    moves = [vars(move) for move in strays.recent(project)]
    guard = {"unexplained_moves": moves} if moves else {}
    if not name and not project.store.count(Mission):
        require_whole(project.store)
        return {"mission": None, "tasks": [], **guard}
    found = context.mission_or_task(name) if name else context.mission(None)
    return as_json(project, lookup.mission_of(project.store, found) if isinstance(found, Task) else found) | guard


def claim(context: Context, name: str) -> str:
    from harness.briefs.worker import for_worker
    from harness.engine.building import claims

    project, task = context.project, context.task(name)
    workspace = None
    if task.read_only:
        from harness.workflows.loops import research

        research.claim(project, context.caller, task)
    else:
        workspace = claims.claim(project, context.caller, task)
    return for_worker(project, project.store.fresh(task), workspace)
