"""Choose who drives a mission that a person approved or resumed in Claude Code, and set them to work."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass

from harness.driver import background, claude, news, unattended
from harness.engine.state import handovers, ownership
from harness.engine.state.handovers import Handover
from harness.engine.steering import control
from harness.model.records import Agent, Mission
from harness.project import Project
from harness.system import claude_settings
from harness.system.errors import HarnessError
from harness.system.text import one_line, tail

STOPPING_SECONDS = 60


@dataclass(frozen=True)
class Arrangement:
    leads: bool  # the session has agents to start
    text: str  # for the person


def hand_over(project: Project, mission: Mission, session: str, host: int) -> Arrangement:
    store = project.store
    earlier = store.get(Handover, mission.id)
    if control.is_driven(project, mission):
        ownership.take(project, mission, "")
        if earlier is None or earlier.leads:
            return Arrangement(False, f"`harness run` is driving {mission.id}, and goes on with it.")
        reason = ""
    elif claude_settings.is_sandboxed(project.repo) and project.config.driver != "harness":
        return _in_the_sandbox(project, mission, session)
    else:
        reason = _why_the_session_leads(project, mission)
    if unattended.commits(project, mission):
        project.repo.require_identity()
    ownership.take(project, mission, session if reason else "")
    handover = Handover(id=mission.id, host=host, leads=bool(reason))
    with store.transaction():
        handover.told = list(news.of(project, store.fresh(mission), handover))
        store.put(handover)
    handovers.marker(project, host).parent.mkdir(exist_ok=True)
    handovers.marker(project, host).touch()
    if not background.start(project, handover):
        store.delete(handover)
        said = tail(background.log_file(project, mission.id).read_text(errors="replace"), 600)
        raise HarnessError(f"The driver of {mission.id} did not start.\n{said}\nRun: harness doctor")
    if reason:
        return Arrangement(True, f"This session starts the agents of {mission.id}, because {reason}. Keep it open.")
    return Arrangement(
        False,
        f"Harness drives {mission.id}. Keep this session open: it is free for other work, and hears of "
        "any question and of the end.\nTo follow it: harness status",
    )


def _in_the_sandbox(project: Project, mission: Mission, session: str) -> Arrangement:
    """Hooks run outside the Bash sandbox, and so would the workers' code in the gates of a driver that one started."""
    ownership.take(project, mission, session)
    return Arrangement(True, f"This session leads {mission.id}, so that its gates run in the Bash sandbox.")


def can_start_reviewers(project: Project, mission: Mission) -> bool:
    """For a command in an attended session's Bash tool. The sandbox hides Claude Code's process, and the API."""
    host = int(os.environ.get("CLAUDE_PID") or 0)
    if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "1" or not (host and background.is_running(host)):
        return False
    return not claude_settings.is_sandboxed(project.repo) and not _why_the_session_leads(project, mission)


def _why_the_session_leads(project: Project, mission: Mission) -> str:
    """Empty if harness can start the agents itself."""
    if not unattended.needs_claude(project, mission):
        return ""
    if project.config.driver == "lead":
        return "the config says `driver: lead`"
    if any(agent.active for agent in project.store.all(Agent, mission.id, gone=False, runs="host")):
        return "its subagents are at work"
    if claude_settings.session_has_rules():
        return "it was started with permission rules that `claude -p` would not have"
    background.leave_session()
    try:
        if not claude.is_signed_in(project.repo.root):
            return "`claude -p` is not signed in"
        tried = claude.try_start(project.repo.root)
    except (HarnessError, OSError):
        return "there is no `claude` program that harness can start"
    if tried.unguarded:
        return "harness's hooks do not run in `claude -p`"
    return "" if tried.guarded else one_line(f"`claude -p` does not start ({tried.errors or tried.status})")


def await_stop(project: Project, mission: Mission) -> None:
    """Wait until the driver of a stopped mission has ended its agents."""
    deadline = time.monotonic() + STOPPING_SECONDS
    while control.is_driven(project, mission) and time.monotonic() < deadline:
        time.sleep(0.1)
