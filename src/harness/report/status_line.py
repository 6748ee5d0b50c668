"""The open missions in one line, for Claude Code's status line or a shell prompt."""

from __future__ import annotations

from harness.agents import budgets
from harness.engine.scheduling import waiting
from harness.model import decisions
from harness.model.records import UNDER_WAY, Mission, Task, progress
from harness.project import Project


def of_open_missions(project: Project) -> str:
    missions = [each for each in project.store.all(Mission) if each.is_open]
    return " | ".join(_of_mission(project, mission) for mission in missions)


def _of_mission(project: Project, mission: Mission) -> str:
    tasks = project.store.all(Task, mission.id)
    facts = [progress(mission, tasks)]
    if not mission.is_running:
        facts.append(mission.state_in_words)
    elif under_way := sum(task.state in UNDER_WAY for task in tasks):
        facts.append(f"{under_way} under way")
    if waits := decisions.joined(waiting.of_mission(project, mission)):
        facts.append(f"{len(waits)} waiting for you")
    if dollars := budgets.account(project.store, mission.id).dollars:
        facts.append(f"${dollars:.2f}")
    return f"{mission.id}: {', '.join(facts)}"
