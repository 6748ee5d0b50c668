"""A plan as the person sees it before approving."""

from __future__ import annotations

from harness import permissions
from harness.mission.records import Mission, Task
from harness.project import Project
from harness.text import count, one_line

MAX_TASKS_SHOWN = 100


def render(project: Project, mission: Mission) -> str:
    tasks = project.store.all(Task, mission.id)
    lines = [f"{mission.id}: {mission.title} ({count(len(tasks), 'task')}, hash {mission.hash[:8]})"]
    for task in tasks[:MAX_TASKS_SHOWN]:
        spec = task.spec
        lines.append(f"  {task.id}  {task.title}" + (f"  (after {', '.join(task.needs)})" if task.needs else ""))
        lines += [f"      - {one_line(item['text'])}" for item in spec.get("criteria", [])]
        facts = {
            "kind": spec.get("kind", ""),
            "paths": ", ".join(spec.get("paths", [])),
            "may change the tests": ", ".join(spec.get("changes_tests", [])),
            "verify": spec.get("verify", ""),
        }
        lines += [f"      {name}: {one_line(value, 2000)}" for name, value in facts.items() if value]
    if len(tasks) > MAX_TASKS_SHOWN:
        lines.append(f"  and {len(tasks) - MAX_TASKS_SHOWN} more: harness status {mission.id}")
    return "\n".join(lines)


def how_to_go_on(project: Project, mission: Mission, *, in_session: bool) -> str:
    if mission.state == "awaiting_approval":
        step = (
            f"To approve it, type: /harness:approve {mission.id}"
            if in_session
            else f"Approve it: harness approve {mission.id}"
        )
    else:
        step = "It is approved." + ("" if in_session else f" Drive it: harness run {mission.id}")
    return f"{permission_gaps(project) if in_session else ''}\n{step}".strip()


def permission_gaps(project: Project) -> str:
    """What would stall a session's workers on a prompt after the person has left."""
    if gaps := permissions.missing(project.repo, project.config):
        return (
            f"Before you leave: workers would stop at a permission prompt for {one_line(', '.join(gaps), 600)}.\n"
            "Add these rules to .claude/settings.json with: harness init --yes"
        )
    return ""
