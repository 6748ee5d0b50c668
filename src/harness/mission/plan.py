"""Validate a plan and freeze it as a mission."""

from __future__ import annotations

import json
import time
from graphlib import CycleError, TopologicalSorter

from harness.documents import Document, parse, suggestion
from harness.errors import BadInput
from harness.mission import approvals, delivery, outgoing, ownership, states
from harness.mission.callers import Caller
from harness.mission.records import OPEN, Json, Mission, Task
from harness.project import Project
from harness.text import digest, one_line


def read(source: bytes, name: str) -> Json:
    document = parse(source, name, "plan")
    _check_graph(document)
    for task in document.data["tasks"]:
        if "criteria" in task:
            task["criteria"] = [{"text": item} if isinstance(item, str) else item for item in task["criteria"]]
    return document.data


def has_branch(plan: Json) -> bool:
    """Whether the tasks land on a branch of the mission's own, to be delivered as a whole."""
    return bool(plan.get("deliver", "tasks") != "tasks")


def _check_graph(document: Document) -> None:
    tasks = document.data["tasks"]
    places: dict[str, int] = {}
    for number, task in enumerate(tasks):
        if places.setdefault(task["id"], number) != number:
            document.fail(("tasks", number, "id"), f"The id '{task['id']}' is a duplicate. Give each task its own.")
        if task["id"] == delivery.TASK and has_branch(document.data):
            document.fail(("tasks", number, "id"), "Harness uses this id for the mission's last step. Choose another.")
    for number, task in enumerate(tasks):
        for need in task.get("needs", []):
            if need not in places:
                fix = "Write a list, as in [T1, T2]." if "," in need else suggestion(need, list(places))
                document.fail(("tasks", number, "needs"), f"There is no task '{one_line(need, 80)}'. {fix}")
    try:
        _in_order(tasks)
    except CycleError as error:
        cycle = error.args[1]
        problem = f"These tasks form a cycle: {one_line(' -> '.join(cycle), 300)}. Remove one of the needs."
        document.fail(("tasks", places[cycle[0]], "needs"), problem)


def _in_order(tasks: list[Json]) -> list[str]:
    return list(TopologicalSorter({task["id"]: task.get("needs", []) for task in tasks}).static_order())


def tasks_of(plan: Json, mission_id: str) -> list[Task]:
    tasks = {
        entry["id"]: Task(
            id=entry["id"],
            mission=mission_id,
            title=one_line(entry["title"], 500),
            needs=list(dict.fromkeys(entry.get("needs", []))),
            spec={key: value for key, value in entry.items() if key not in ("id", "title", "needs")},
        )
        for entry in plan["tasks"]
    }
    for name in reversed(_in_order(plan["tasks"])):
        for need in tasks[name].needs:
            tasks[need].rank = max(tasks[need].rank, tasks[name].rank + 1)
    return list(tasks.values())


def freeze(project: Project, caller: Caller, plan: Json, source: str) -> Mission:
    """Store the plan. It replaces an unapproved draft of itself, and a plan that is already open stays as it is."""
    outgoing.prepare(project)
    store, config = project.store, project.config
    if config.pull_requests and any(task["id"] == delivery.TASK for task in plan["tasks"]):
        raise BadInput(f"{source}: Harness uses the id '{delivery.TASK}' for the mission's last step. Choose another.")
    plan_hash, base = digest(json.dumps(plan, sort_keys=True)), config.tip(project.repo)
    with store.transaction():
        for other in store.all(Mission):
            if other.hash == plan_hash and other.state in OPEN:
                return other
            same_author = other.owner == caller.session if caller.session else other.source == source
            if other.state == "awaiting_approval" and same_author:
                states.move_mission(store, other, "stopped", "A newer plan replaced it before it was approved.")
        mission = Mission(
            id=f"m{store.count(Mission) + 1}",
            title=one_line(plan["title"], 500),
            goal=plan.get("goal", ""),
            target=config.branch,
            base=base,
            created=time.time(),
            hash=plan_hash,
            source=source,
            shown=not caller.session,
        )
        tasks = tasks_of(plan, mission.id)
        if has_branch(plan) or config.pull_requests:
            mission.target = delivery.branch_name(mission)
            tasks.append(delivery.task_for(mission, tasks, config.branch))
        store.put(mission)
        store.log("plan", mission.id, hash=plan_hash, plan=plan, by=caller.name)
        for task in tasks:
            store.put(task)
        ownership.take(project, mission, caller.session)
        if config.data.get("approvals", {}).get("plan") == "auto":
            approvals.start(store, mission, "approvals.plan: auto")
        return states.settle(store, mission.id)
