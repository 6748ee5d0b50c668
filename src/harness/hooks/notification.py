"""UserPromptSubmit, when background work wakes a lead: hand it its next actions, or let it sleep on."""

from __future__ import annotations

import re

from harness.engine.scheduling import schedule
from harness.engine.state import handovers, ownership
from harness.hooks.events import context, project_hook
from harness.model.records import Agent
from harness.project import Project
from harness.system.record import Json


@project_hook
def main(project: Project, event: Json) -> Json | None:
    missions = [each for each in ownership.led(project, event["session_id"]) if each.is_running]
    actions = [
        action for each in missions for action in schedule.actions(schedule.agenda(project, each), in_session=True)
    ]
    due = [action for action in actions if action["do"] in ("agent", "step")]
    if not due and _is_routine(project, event):
        return {"decision": "block", "reason": "harness: the mission needs nothing from this session now."}
    if not actions:
        return None
    return context(event, "\n".join(["harness's next actions:", *map(schedule.describe, actions)]))


def _is_routine(project: Project, event: Json) -> bool:
    """Whether it says only that agents have delivered, in missions whose follower will wake the session again."""
    notices = event["prompt"].split("<task-notification>")[1:]
    return all(_is_routine_notice(project, notice) for notice in notices)


def _is_routine_notice(project: Project, notice: str) -> bool:
    if handovers.AGENTS_CAN_START in notice:
        return "there is news" not in notice
    host_id = re.search(r"<task-id>(.*?)</task-id>", notice)
    agents = project.store.all(Agent, runs="host", host_id=host_id[1], gone=True) if host_id else []
    return any(project.store.get(handovers.Handover, agent.mission) for agent in agents)
