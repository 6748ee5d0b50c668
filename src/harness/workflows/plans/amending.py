"""Change the plan of a mission that is under way. Merged work stays, and what would change waits for approval."""

from __future__ import annotations

from harness.agents.callers import Caller
from harness.engine.building import reservations
from harness.engine.state import lookup, ownership, removals
from harness.engine.steering import lifecycle
from harness.model import decisions
from harness.model.records import DELIVERY, Amendment, Mission, MissionState, Task, TaskState
from harness.project import Project
from harness.system.errors import Refused
from harness.system.record import Json
from harness.workflows.plans import fanout, own_config, plan

# An amendment renews its tasks' budgets, so unattended amending is a loop too.
MAX_AUTOMATIC = 5


def propose(project: Project, caller: Caller, mission: Mission, new: Json) -> Mission:
    """Replaces any amendment that still waits. The plan as it stands withdraws one."""
    store = project.store
    with store.transaction():
        mission = store.fresh(mission)
        if not mission.is_plan or mission.state == MissionState.COMPLETE:
            raise Refused(f"{mission.id} has no plan left to amend.\nStart a new mission: harness plan FILE")
        if not store.events(mission.id, "", "approval"):
            raise Refused(f"{mission.id} was never approved, so a new plan replaces it.\nRun this without --amend.")
        is_same = plan.hash_of(new) == mission.hash
        mission.amendment = None if is_same else _difference(project, mission, new)
        mission.shown = is_same or not caller.session
        waits = not is_same and not _needs_nobody(project, mission, new)
        store.log("amendment", mission.id, hash=plan.hash_of(new), plan=new, by=caller.name, waits=waits)
        if caller.session and not mission.owner:
            ownership.take(project, mission, caller.session)
        lifecycle.amendment_changed(store, mission)
    if mission.amendment and not waits:
        approve(project, mission, plan.AUTOMATIC)
    return store.fresh(mission)


def _needs_nobody(project: Project, mission: Mission, new: Json) -> bool:
    """Whatever the config says, a mission needs a person to change what it is evaluated against or may run."""
    old, amended = lookup.current_plan(project.store, mission), len(project.store.events(mission.id, kind="plan")) - 1
    return not loosens(old, new) and amended < MAX_AUTOMATIC and plan.needs_nobody(project, new)


def loosens(old: Json, new: Json) -> bool:
    """Whether the new plan holds the work to less, or lets its agents do more."""
    before, after = old.get("limits", {}), new.get("limits", {})
    questions = {task["id"]: task["ask"] for task in old["tasks"] if "ask" in task}
    return (
        any(old[key] != new.get(key) for key in ("frozen", "milestones", "loop") if key in old)
        or not set(old.get("accept", [])) <= set(new.get("accept", []))
        or not set(new.get("allow", [])) <= set(old.get("allow", []))
        # A new limit on tools or network may grant the web tools that it names.
        or before.keys() != after.keys()
        or any(not set(after[kind]) <= set(before[kind]) for kind in before)
        or not set(questions.items()) <= {(task["id"], task.get("ask")) for task in new["tasks"]}
        or not set(own_config.scaffolds(new)) <= set(own_config.scaffolds(old))
    )


def proposed(project: Project, mission: Mission) -> Json:
    return dict(project.store.events(mission.id, kind="amendment")[-1].data["plan"])


def _difference(project: Project, mission: Mission, new: Json) -> Amendment:
    old = lookup.current_plan(project.store, mission)
    stored = {task.id: task for task in project.store.all(Task, mission.id)}
    written, rewritten = ({entry["id"]: entry for entry in plan.entries(fanout.spread(each))} for each in (old, new))
    for name, task in stored.items():
        # What a first slice has done stays, and what it taught changes the rest of its fan-out.
        if task.is_merged and not task.spec.fan and written.get(name) != rewritten.get(name):
            raise Refused(
                f"{name} has merged, so it stays as it is. To change what it built, add a task.\n"
                f"Start from the plan as it stands: harness plan --export yaml {mission.id}"
            )
        if name in rewritten and name not in written and task.state != TaskState.DROPPED:
            raise Refused(f"{mission.id} already has a task {name} that harness added.\nChoose another id.")
    before, after = ({task.id: _terms(task) for task in plan.tasks_of(project, each, mission)} for each in (old, new))
    added = [name for name in rewritten if name not in written]
    removed = [name for name in written if name not in rewritten]
    changed = [
        name for name in rewritten if name in written and before[name] != after[name] and not stored[name].is_merged
    ]
    whole = added or removed or changed or before.get(DELIVERY) != after.get(DELIVERY)
    last = [DELIVERY] if whole and DELIVERY in after and DELIVERY not in rewritten else []
    return Amendment(plan.hash_of(new), added, changed, removed, frozen=[*added, *changed, *removed, *last])


def _awaited(mission: Mission) -> str:
    return mission.amendment.hash if mission.amendment else ""


def _terms(task: Task) -> tuple[object, ...]:
    return task.title, task.needs, task.spec, task.stage


def approve(project: Project, mission: Mission, by: str) -> None:
    """`mission` is the record as it was shown."""
    store = project.store
    removals.notice(project, mission)
    # Refused before any agent is ended, if a task has merged in the meantime.
    for name in _difference(project, mission, proposed(project, mission)).frozen:
        reservations.interrupt(project, mission, name)
    if by != plan.AUTOMATIC:
        own_config.adopt(project, mission, _as_shown(project, mission))
    with store.transaction():
        new, mission = _as_shown(project, mission), store.fresh(mission)
        affected = set(_difference(project, mission, new).frozen)
        lifecycle.replan(store, mission, plan.tasks_of(project, new, mission), affected)
        mission.amendment = None
        plan.adopt(project, mission, new, by)
        store.log("approval", mission.id, decision="amend", by=by, hash=mission.hash)
        lifecycle.decided(store, mission.id)


def _as_shown(project: Project, shown: Mission) -> Json:
    with project.store.transaction():
        if _awaited(project.store.fresh(shown)) != decisions.of_plan(shown).digest:
            raise Refused(f"the amendment changed just now.\nApprove again to see it: harness approve {shown.id}")
        return proposed(project, shown)


def reject(project: Project, mission: Mission, by: str) -> None:
    store = project.store
    with store.transaction():
        mission = store.fresh(mission)
        store.log("approval", mission.id, decision="refuse", by=by, hash=_awaited(mission))
        mission.amendment = None
        lifecycle.amendment_changed(store, mission)
