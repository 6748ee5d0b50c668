"""Stop: write the checkpoint, and keep the owning session going while there is something for it to do."""

from __future__ import annotations

import os
from pathlib import Path

from harness.door import ledger
from harness.engine.scheduling import schedule
from harness.engine.state import ownership
from harness.engine.steering import checkpoint, control, sessions, showing, stalls
from harness.guard import strays, tools, turns
from harness.hooks import last_word, repeating
from harness.hooks.events import child_agent, project_hook, read_meters, running_tasks
from harness.learning import confinement
from harness.model.records import Mission
from harness.project import Project
from harness.system.errors import HarnessError
from harness.system.record import Json
from harness.system.text import plain
from harness.workspaces import worktrees

DUE = ("agent", "step", "work")
DRIVING = {"step", "merge", "iterate", "evaluate", "apply"}
SCHEDULERS = ("harness:lead", "harness:reviewer")


@project_hook
def main(project: Project, event: Json) -> Json | None:
    turns.end(project, event["session_id"], Path(event["cwd"]) if os.environ.get("HARNESS_TOKEN") else None)
    if agent := child_agent(project, event):
        return last_word.hear(project, agent, event)
    repeating.check(project, event)
    answer = confinement.finish(project, event) or _steer(project, event) or {}
    # Nobody reads what an unattended worker's session is shown.
    if not os.environ.get("HARNESS_TOKEN") and (notices := _notices(project, event["session_id"])):
        answer["systemMessage"] = "\n\n".join(filter(None, [*notices, answer.get("systemMessage")]))
    if repeating.is_needed() and (unseen := answer.pop("systemMessage", "")):
        reasons = [answer.get("reason"), repeating.request(project, event, unseen)]
        answer |= {"decision": "block", "reason": "\n\n".join(filter(None, reasons))}
    return answer


def _notices(project: Project, session: str) -> list[str]:
    return [f"harness: {move}" for move in strays.untold(project)] + [
        plain(f"{each.id} needs your approval.\n{each.describe()}\nTo approve it, type: /harness:approve {each.id}")
        for each in ledger.show(project.store, session)
    ]


def _steer(project: Project, event: Json) -> Json | None:
    session = event["session_id"]
    if not read_meters(project, event):
        return None
    running = running_tasks(event)
    before = ownership.owned(project, session)
    sessions.reap(project, session, running)
    worktrees.forget_removed(project.repo)
    for mission in before:
        stalls.note(project, mission, "")
        checkpoint.write(project, mission)
    missions = ownership.owned(project, session)
    if not missions and not sessions.of_session(project, session):
        ownership.marker(project, session).unlink(missing_ok=True)
    has_scheduler = any(task.get("agent_type") in SCHEDULERS for task in running.values())
    answer = {} if has_scheduler else nudge(project, missions, running)
    if shown := [_show(project, mission) for mission in missions if not mission.shown]:
        answer["systemMessage"] = "\n\n".join(shown)
    return answer


def nudge(project: Project, missions: list[Mission], running: dict[str, Json]) -> Json:
    """Block once for each state of a mission that has work for this session."""
    stepping = any(_drives(project, task) for task in running.values())
    lines = []
    for mission in missions:
        with project.store.transaction():
            mission = project.store.fresh(mission)
            state = project.store.last_event(mission.id)
            if mission.nudged == state or control.is_driven(project, mission):
                continue
            agenda = schedule.agenda(project, mission)
            due = [action for action in schedule.actions(agenda, in_session=True) if action["do"] in DUE]
            if stepping or agenda.stepped:
                due = [action for action in due if action["do"] == "agent"]
            elif not due and not running and (agenda.busy or any(agent.runs == "child" for agent in agenda.agents)):
                due = [{"do": "step"}]  # someone else's process has the job, and only a step would wake this session
            if due:
                mission.nudged = state
                project.store.put(mission)
                lines += [f"{mission.id} can go on.", *map(schedule.describe, due)]
    return {"decision": "block", "reason": "\n".join(lines)} if lines else {}


def _drives(project: Project, task: Json) -> bool:
    """Whether a background command runs the gates, and so will wake the session."""
    call = {"tool_name": "Bash", "tool_input": {"command": task.get("command", "")}, "cwd": str(project.repo.root)}
    try:
        commands = tools.effects_of(call).commands
    except HarnessError:
        return False
    return any(command.name == "harness" and DRIVING & set(command.argv[1:4]) for command in commands)


def _show(project: Project, mission: Mission) -> str:
    """The person approves what this hook shows them, not the model's account of it."""
    from harness.report import plan  # noqa: PLC0415 - loads the gates, and few turns end with a plan to show

    showing.mark_shown(project.store, mission)
    return f"{plan.render(project, mission)}\n{plan.how_to_go_on(project, mission, in_session=True)}"
