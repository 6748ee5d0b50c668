"""Find the mission or task that a command means."""

from __future__ import annotations

from harness.agents.callers import Caller
from harness.engine.state.mission_ids import require_whole
from harness.model.records import Mission, Task
from harness.system.errors import BadInput
from harness.system.record import Json
from harness.system.store import Store
from harness.system.text import one_line


def missions(store: Store, caller: Caller) -> list[Mission]:
    """Every mission, the caller's likeliest first."""

    def likelihood(mission: Mission) -> tuple[bool, ...]:
        assigned = caller.agent is not None and caller.agent.mission == mission.id
        owned = mission.is_open and bool(caller.session) and mission.owner == caller.session
        return assigned, owned, mission.is_open and mission.is_plan, mission.is_open, mission.has_plan

    return sorted(store.all(Mission), key=likelihood)[::-1]


def mission(store: Store, caller: Caller, name: str | None = None) -> Mission:
    found = store.get(Mission, name) if name else next(iter(missions(store, caller)), None)
    if found:
        return found
    require_whole(store)
    if name:
        raise BadInput(f"There is no mission '{one_line(name, 80)}'.\nSee what there is with: harness status")
    raise BadInput("There is no mission yet.\nStart one with /harness:mission, or: harness plan FILE")


def task(store: Store, caller: Caller, name: str) -> Task:
    """`name` is T1, or m2/T1 where several open missions have a T1."""
    mission_id, _, task_id = name.rpartition("/")
    candidates = [found for found in missions(store, caller) if mission_id in ("", found.id)]
    matches = [(found, match) for found in candidates if (match := store.get(Task, task_id, found.id))]
    if not matches:
        require_whole(store)
        raise BadInput(f"There is no task '{one_line(name, 80)}'.\nSee what there is with: harness status")
    first, likeliest = matches[0]
    rivals = [match.ref for found, match in matches if found.is_open]
    own = (caller.agent and caller.agent.mission == first.id) or (caller.session and first.owner == caller.session)
    if len(rivals) > 1 and not own:
        raise BadInput(f"Several open missions have a task {task_id}.\nName one of: {', '.join(rivals)}")
    return likeliest


def mission_of(store: Store, task: Task) -> Mission:
    return store.require(Mission, task.mission)


def current_plan(store: Store, mission: Mission) -> Json:
    """The plan in force, with the content of its contract and rubric under `frozen`."""
    return dict(store.events(mission.id, kind="plan")[-1].data["plan"])
