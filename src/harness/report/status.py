"""A mission or one task, as JSON and as text."""

from __future__ import annotations

from harness.mission import schedule
from harness.mission.records import OPEN, Json, Mission, Task
from harness.mission.states import repairs_left
from harness.project import Project
from harness.text import count, one_line


def as_json(project: Project, mission: Mission) -> Json:
    tasks = [
        {
            "id": task.id,
            "title": task.title,
            "state": task.state,
            "reason": task.reason,
            "needs": task.needs,
            "attempts": task.attempts,
            "repairs_left": max(0, repairs_left(project.config, task)),
            "commit": task.merged or task.commit,
        }
        for task in project.store.all(Task, mission.id)
    ]
    fields = ("id", "title", "state", "reason", "target", "hash")
    return {"mission": {name: getattr(mission, name) for name in fields}, "tasks": tasks}


def of_mission(project: Project, mission: Mission) -> str:
    from harness.mission import checkpoint

    tasks = project.store.all(Task, mission.id)
    merged = sum(task.state == "merged" for task in tasks)
    lines = [
        f"{mission.id}: {mission.title}",
        f"{mission.state}, {merged} of {len(tasks)} merged. {mission.reason}",
        "",
    ]
    width = max(len(task.id) for task in tasks)
    for task in tasks:
        lines.append(f"  {task.id:{width}}  {task.state:11} {one_line(task.title, 60)}")
        if task.reason and task.state != "merged":
            lines.append(f"  {'':{width}}  {count(task.attempts, 'attempt')}. {one_line(task.reason)}")
    for ask in schedule.agenda(project, mission).asks:
        lines += ["", ask.question, f"  {ask.command}"]
    for task in tasks:
        if task.state == "failed":
            lines += ["", f"Read why {task.id} failed: harness status {task.ref}"]
            lines += [f"Let it try again: harness approve {task.ref} --repairs 1"]
    if mission.state not in OPEN and (kept := checkpoint.kept_work(project, mission, tasks)):
        lines += ["", "Work that did not merge is kept:", *(f"  {line}" for line in kept)]
    return "\n".join(line.rstrip() for line in lines)


def of_task(project: Project, task: Task) -> str:
    """The merged report of its latest round."""
    from harness.gates.report import counts, render
    from harness.mission import rounds

    reports = rounds.latest_reports(project.store, task)
    lines = [f"{task.ref}: {task.title}", f"{task.state}, {count(task.attempts, 'attempt')}. {task.reason}".rstrip()]
    if reports:
        lines += ["", render(reports), "", f"Findings: {counts(reports)}"]
    if task.state == "held":
        lines.append(f"A person answers with: {schedule.task_question(task).command}")
    return "\n".join(lines)
