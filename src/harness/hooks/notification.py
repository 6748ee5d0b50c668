"""UserPromptSubmit: hand a lead that is woken its next actions, and tell a session how to commit when asked."""

from __future__ import annotations

import re

from harness.engine.scheduling import schedule
from harness.engine.state import handovers, ownership
from harness.hooks.events import context, project_hook
from harness.model.records import Agent
from harness.project import Project
from harness.system.record import Json

# Without this a model learns the way from a refusal, which costs a request for every small change.
HOW_TO_COMMIT = (
    "harness gates the branch {branch}, so `git commit` is refused on it. If you are asked to commit there, or to "
    "ship or merge the change in hand, run "
    '`git add FILES && harness merge -m "MESSAGE"`. That one call runs the checks, commits to {branch} and prints the '
    "result, so it needs no `git status`, `diff` or `log` around it, and can go in the same turn as your last edit. "
    "If you are asked to push, run a plain `git push` as a call of its own: harness shows the person what it would "
    "publish, and asks them."
)


@project_hook
def main(project: Project, event: Json) -> Json | None:
    if event["prompt"].startswith("<task-notification>"):
        return _woken(project, event)
    config = project.config
    if config.pull_requests or project.repo.branch() != config.branch:
        return None
    if any(mission.has_plan or mission.iteration for mission in ownership.owned(project, event["session_id"])):
        return None  # those have their own way to the door
    return context(event, HOW_TO_COMMIT.format(branch=config.branch))


def _woken(project: Project, event: Json) -> Json | None:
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
