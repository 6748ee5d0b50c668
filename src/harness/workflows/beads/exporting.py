"""Write a mission as a Beads export, for `bd import`."""

from __future__ import annotations

import json
from datetime import datetime, timezone

from harness.model.records import Mission, Stage, Task, TaskState
from harness.system.record import Json
from harness.system.store import Store

_TYPES = {"feature": "feature", "fix": "bug"}


def lines(store: Store, mission: Mission) -> list[str]:
    """An imported issue keeps every field that it came with, since `bd import` replaces the whole of it."""
    imported = {key: issue for event in store.events(mission.id, kind="beads") for key, issue in event.data.items()}
    everything = store.all(Task, mission.id)
    delivered = all(task.is_merged for task in everything if task.stage == Stage.DELIVERY)
    tasks = [task for task in everything if task.stage != Stage.DELIVERY]
    prefix = next(iter(imported), "").rpartition("-")[0]
    ids = {
        task.id: task.id if task.id in imported else f"{prefix}-{mission.id}-{task.id}".lstrip("-") for task in tasks
    }
    moved = {event.task: event.at for event in store.events(mission.id, kind="transition")}
    found = []
    for task in tasks:
        issue = imported.get(task.id) or _issue(mission, task, ids)
        # Work that is still on the mission's branch is not done, and work that was given up here may yet be wanted.
        if task.is_merged and delivered:
            at = _time(moved[task.id])
            issue |= {"status": "closed", "updated_at": at, "closed_at": at, "close_reason": f"Merged by {task.ref}"}
        elif task.is_merged or (task.attempts and not task.is_done):
            status = "blocked" if task.state in (TaskState.FAILED, TaskState.HELD) else "in_progress"
            issue |= {"status": status, "updated_at": _time(moved[task.id])}
        elif task.state == TaskState.DROPPED and task.id not in imported:
            issue["status"] = "deferred"
        found.append(json.dumps(issue, separators=(",", ":")))
    return found


def _issue(mission: Mission, task: Task, ids: dict[str, str]) -> Json:
    made, own = _time(mission.created), ids[task.id]
    issue = {
        "id": own,
        "title": task.title,
        "description": task.spec.description,
        "acceptance_criteria": "\n".join(f"- {' '.join(item.text.split())}" for item in task.spec.criteria),
        "status": "open",
        "priority": 2,
        "issue_type": "chore" if task.is_stage else _TYPES.get(task.spec.change_kind, "chore"),
        "created_at": made,
        "updated_at": made,
        "dependencies": [
            {"issue_id": own, "depends_on_id": ids[need], "type": "blocks", "created_at": made} for need in task.needs
        ],
    }
    return {key: value for key, value in issue.items() if value}


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
