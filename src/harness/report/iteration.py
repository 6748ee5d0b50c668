"""What the person sees at each pause of a change that they are present for."""

from __future__ import annotations

from harness.engine.judging import reading
from harness.engine.state import pauses, rounds
from harness.gates import report
from harness.model.records import Mission
from harness.project import Project
from harness.system.text import plain
from harness.workflows.changes import iterating

DIFF_SIZE = 6000


def render(project: Project, mission: Mission) -> str:
    task = iterating.task_of(project, mission)
    pause = pauses.current(mission, task)
    if not pause:
        return f"{mission.id}: {mission.title} is {task.state}."
    parts = [f"{mission.id}: {mission.title} (paused at {pause})"]
    if pause == "plan":
        parts.append(mission.goal)
    elif pause == "review":
        parts.append(report.render(rounds.latest_reports(project.store, task))[:DIFF_SIZE])
    else:
        span = reading.span(project, task)
        parts += [task.spec.summary or "", project.repo.git("diff", "--no-color", "--stat=100,60,40", *span)]
        diff = reading.diff(project, *span) if pause == "work" else ""
        parts.append(diff if len(diff) <= DIFF_SIZE else f"Read the change with: harness show {task.ref}")
    return plain("\n\n".join(filter(None, [*parts, pauses.QUESTIONS[pause]])))


def how_to_go_on(project: Project, mission: Mission, *, in_session: bool) -> str:
    task = iterating.task_of(project, mission)
    if not (pause := pauses.current(mission, task)):
        return ""
    name = mission.id if pause == "plan" else task.ref
    if in_session:
        return f"To go on, type: /harness:approve {name}\nOr say what to change."
    return f"To go on: harness approve {name} && harness iterate"
