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
    held = pauses.held_at(mission, task)
    if not held or not mission.iteration:
        return f"{mission.id}: {mission.title} is {task.state}."
    parts = [f"{mission.id}: {mission.title} (paused at {held[0]})"]
    if "plan" in held:
        parts.append(mission.goal)
    if "work" in held and mission.iteration.new_plan:
        parts.append(f"Your yes also approves the plan, which now reads:\n{mission.goal}")
    if "review" in held or "summary" in held:
        parts.append(report.render(rounds.latest_reports(project.store, task))[:DIFF_SIZE])
    if "work" in held or "summary" in held:
        span = reading.span(project, task)
        parts += [task.spec.summary or "", project.repo.git("diff", "--no-color", "--stat=100,60,40", *span)]
        diff = reading.diff(project, *span) if "work" in held or mission.iteration.trivial else ""
        parts.append(diff if len(diff) <= DIFF_SIZE else f"Read the change with: harness show {task.ref}")
    return plain("\n\n".join(filter(None, [*parts, " ".join(pauses.QUESTIONS[name] for name in held)])))


def how_to_work(project: Project, mission: Mission) -> str:
    return f'Work only in {iterating.folder(project, mission)}\nThen run: harness iterate --submit "SUMMARY"'


def for_a_new_conversation(project: Project, mission: Mission) -> str:
    """All that a model needs to go on with the change after /clear or a compaction."""
    task = iterating.task_of(project, mission)
    lines = [f"You are making the change {mission.id} yourself, with the person present: {mission.title}."]
    lines.append(f"Its plan:\n{mission.goal}")
    if task.spec.summary:
        lines.append(f"Last submitted as: {task.spec.summary}")
    if pause := pauses.current(mission, task):
        lines.append(f"It is paused at {pause}, until the person types /harness:approve or asks for a change.")
    if iterating.folder(project, mission):
        lines += ["To change it:", how_to_work(project, mission)]
    lines.append('If the person changes their mind, add --plan "THE WHOLE NEW PLAN". To go on: harness iterate')
    return "\n".join(lines)


def how_to_go_on(project: Project, mission: Mission, *, in_session: bool) -> str:
    task = iterating.task_of(project, mission)
    if not (pause := pauses.current(mission, task)):
        return ""
    name = mission.id if pause == "plan" else task.ref
    if in_session:
        return f"To go on, type: /harness:approve {name}\nOr say what to change."
    return f"To go on: harness approve {name} && harness iterate"
