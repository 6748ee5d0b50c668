"""HANDOFF.md: the mission's state, written for a fresh context or a person."""

from __future__ import annotations

from pathlib import Path

from harness.engine.building.kept_work import of_agent as keep_workspace
from harness.engine.scheduling import notify, remaining, schedule
from harness.engine.state import rounds
from harness.engine.state.mission_ids import CHECKPOINT
from harness.model.records import Agent, AgentState, Mission, MissionState, Task
from harness.project import Project
from harness.system.locks import lock
from harness.system.text import at_most, count, one_line

MAX_PATHS = 200


def path(project: Project, mission: Mission) -> Path:
    return project.repo.state / mission.id / CHECKPOINT


def write(project: Project, mission: Mission) -> Path:
    """Snapshot uncommitted work and render the state. It changes no state, so it can never undo a stop."""
    for agent in project.store.all(Agent, mission.id, state=AgentState.WORKING, gate=""):
        keep_workspace(project, agent)
    target = path(project, mission)
    with lock(project.repo.lock_file(mission.id, "checkpoint")):
        target.parent.mkdir(exist_ok=True)
        draft = target.with_suffix(".new")
        draft.write_text(_render(project, project.store.fresh(mission)), encoding="utf-8", errors="replace")
        draft.replace(target)
    notify.flush(project, mission)
    return target


def next_steps(project: Project, mission: Mission, *, in_session: bool = True) -> list[str]:
    actions = schedule.actions(schedule.agenda(project, mission), in_session=in_session)
    if mission.state == MissionState.COMPLETE:
        return ["Nothing: the mission is complete."]
    if mission.iteration and mission.is_open:
        return ["This is a change that you make yourself. See where it stands: harness iterate"]
    ended = f"The mission is {mission.state}. A person reads `harness status {mission.id}` and decides."
    return [schedule.describe(action) for action in actions] or [ended]


def _render(project: Project, mission: Mission) -> str:
    tasks = project.store.all(Task, mission.id)
    config = project.config
    commands = {"setup": config.setup, **config.commands}
    sections = {
        "Next action": next_steps(project, mission),
        "Done": [f"{task.id} {task.title}: {task.merged[:12] or task.state}" for task in tasks if task.is_done],
        "Remaining": [_remaining(task) for task in tasks if not task.is_done],
        "Changed paths": _changed_paths(project, tasks),
        "Checks": [_checks(project, task) for task in tasks if task.round],
        "Decisions": _decisions(project, mission),
        "Kept work": kept_work(project, mission, tasks),
        "How to run": [
            f"Continue: `/harness:resume {mission.id}` in Claude Code, or `{remaining.how_to_drive(mission)}`",
            *(f"{name}: `{line}`" for name, line in commands.items() if line),
        ],
    }
    parts = [f"# {mission.id}: {mission.title}", f"State: {mission.state}. {mission.reason}".strip(), mission.goal]
    for title, lines in sections.items():
        parts += [f"## {title}", "\n".join(f"- {one_line(line, 600)}" for line in lines) or "None."]
    return "\n\n".join(filter(None, parts)) + "\n"


def _remaining(task: Task) -> str:
    commit = f", work at {task.commit[:12]}" if task.commit else ""
    return f"{task.id} {task.title}: {task.state}, {count(task.attempts, 'attempt')}{commit}. {task.reason}"


def _checks(project: Project, task: Task) -> str:
    reports = rounds.latest_reports(project.store, task)
    results = [f"{report.gate} {report.status}" for report in reports] + [f"{gate} due" for gate in task.reviews]
    return f"{task.id}, round {task.round}: {', '.join(results) or 'not yet judged'}"


def _changed_paths(project: Project, tasks: list[Task]) -> list[str]:
    judged = [rounds.current(project.store, task) for task in tasks if task.round]
    changed = project.repo.changed_by([f"{round.head} {round.base}" for round in judged if round.head])
    return at_most(sorted({path for own in changed.values() for path in own}), MAX_PATHS)


def _decisions(project: Project, mission: Mission) -> list[str]:
    store = project.store
    approvals = [
        f"{event.task or 'The plan'}: {event.data['decision']} by {event.data['by']} at {event.data['hash'][:12]}. "
        + event.data.get("reason", event.data.get("comment", ""))
        for event in store.events(mission.id, kind="approval")
    ]
    return approvals + [f"{event.task}: {event.data['text']}" for event in store.events(mission.id, kind="note")]


def kept_work(project: Project, mission: Mission, tasks: list[Task]) -> list[str]:
    """How to get back each workspace whose content did not all merge, newest first."""
    merged = {task.id for task in tasks if task.is_merged}
    latest = {event.data["ref"]: event for event in project.store.events(mission.id, kind="kept")}
    restored = {event.data["commit"] for event in project.store.events(mission.id, kind="restored")}
    return [
        f"{event.task}{' (left uncommitted)' if event.task in merged else ''}: {event.data['restore']}"
        for event in sorted(latest.values(), key=lambda event: -event.number)
        if event.task not in merged or (event.data["uncommitted"] and event.data["commit"] not in restored)
    ] + [
        f"{event.task}: what no commit can hold is in {event.data['folder']}"
        for event in project.store.events(mission.id, kind="set_aside")
    ]
