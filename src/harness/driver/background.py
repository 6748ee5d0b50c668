"""The driver that a session leaves at work. It lives while its mission is open and that Claude Code is running."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from harness.driver.drive import Driver
from harness.engine.building import api_failures
from harness.engine.scheduling import schedule
from harness.engine.scheduling.schedule import Start
from harness.engine.state import handovers
from harness.engine.state.handovers import Handover
from harness.model.records import Mission, MissionState
from harness.project import Project
from harness.system import process
from harness.system.git import Repo
from harness.system.locks import is_held, lock
from harness.system.places import python_command

POLL_SECONDS = 0.5
# What Claude Code tells its hooks about one session. An agent that inherited these would pass for that session.
_OF_THE_SESSION = (
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_STARTER_",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PLUGIN_",
    "CLAUDE_PROJECT_DIR",
)


def leave_session() -> None:
    """Make this process's environment that of a terminal, for the programs that it starts."""
    for name in [name for name in os.environ if name.startswith(_OF_THE_SESSION)]:
        del os.environ[name]


def log_file(project: Project, mission_id: str) -> Path:
    return project.repo.state / mission_id / "driver.log"


def is_alive(project: Project, handover: Handover) -> bool:
    return is_held(handovers.driver_lock(project, handover.id, leads=handover.leads))


def start(project: Project, handover: Handover) -> bool:
    """Start a driver unless there is one. Returns whether one is at work."""
    if is_alive(project, handover):
        return True
    log = log_file(project, handover.id)
    log.parent.mkdir(exist_ok=True)
    command = [*python_command("harness.driver.background"), handover.id]
    driver = process.detach(command, cwd=project.repo.root, log=log)
    while driver.poll() is None and not is_alive(project, handover):
        time.sleep(0.02)
    return driver.returncode in (None, 0)


def is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _serve(project: Project, mission: Mission, handover: Handover) -> None:
    # The state is read after the lock is free. Whoever reopens the mission either sees it free, or is seen here.
    while project.store.fresh(mission).is_open:
        with lock(handovers.driver_lock(project, mission.id, leads=handover.leads), wait=False) as alone:
            if not alone:
                return
            _drive(project, mission, leads=handover.leads)


def _drive(project: Project, mission: Mission, *, leads: bool) -> None:
    def starts(start: Start) -> bool:
        return start.role.runs_apart or not leads

    driver = Driver(project, mission, starts, lambda event: None, hands_over=False)
    while (mission := project.store.fresh(mission)).is_open:
        due = schedule.agenda(project, mission)
        if due.jobs or any(map(starts, due.starts)):
            project.reload()
            driver.drive()
        elif mission.state != MissionState.PAUSED or not api_failures.outwait(project, mission):
            process.pause(POLL_SECONDS)
    driver.drive()  # which tidies up and writes the last checkpoint


def _end_with_host(project: Project, first: Handover) -> None:
    """Another session may take the mission over, so the record is read afresh."""
    while (now := project.store.get(Handover, first.id)) and now.leads == first.leads and is_running(now.host):
        time.sleep(POLL_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)


def _interrupt_once(number: int, frame: object) -> None:
    """Claude Code sends this signal too as it closes, and a second one would cut the checkpoint short."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    signal.signal(signal.SIGTERM, _interrupt_once)
    leave_session()
    project = Project(Repo.find(Path.cwd()))
    mission, handover = project.store.get(Mission, sys.argv[1]), project.store.get(Handover, sys.argv[1])
    if mission is None or handover is None:
        return
    threading.Thread(target=_end_with_host, args=(project, handover), daemon=True).start()
    with suppress(KeyboardInterrupt):  # the driver has ended its children and written the checkpoint by then
        _serve(project, mission, handover)


if __name__ == "__main__":
    main()
