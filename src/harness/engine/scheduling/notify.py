"""Call the config's `notify` command, once for each thing that waits for a person and for a mission's end."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass, field

from harness.engine.scheduling import waiting
from harness.model import decisions
from harness.model.records import Mission, MissionState, Task, progress
from harness.project import Project
from harness.system import process
from harness.system.locks import lock
from harness.system.record import Record
from harness.system.text import digest, one_line
from harness.workspaces.provision import Site

SECONDS = 15
Notice = dict[str, str]
# A command that fails may take its whole time. A process tries it again only when there is something new to tell.
_failed_here: set[str] = set()


@dataclass(kw_only=True)
class Notified(Record):
    """Its id is the mission's."""

    sent: list[str] = field(default_factory=list)  # of the notices that still apply
    error: str = ""


def flush(project: Project, mission: Mission) -> None:
    """Send what is new. Whatever the command does, the mission goes on."""
    if not project.config.notify:
        return
    store = project.store
    with lock(project.repo.lock_file(mission.id, "notify")), suppress(process.Cancelled):
        with store.editing(Notified(id=mission.id)) as state:
            due = notices(project, store.fresh(mission))
            state.sent = [key for key in state.sent if key in due]
        unsent = [key for key in due if key not in state.sent]
        if _failed_here.issuperset(unsent):
            return
        for key in unsent:
            state.error = _send(project, due[key])
            if not state.error:
                state.sent.append(key)
            store.put(state)
            if state.error:
                _failed_here.update(unsent)
                return


def notices(project: Project, mission: Mission) -> dict[str, Notice]:
    """Each by a key that changes when the same thing happens again. Call it in a transaction."""
    store, found = project.store, {}
    about = {"mission": mission.id, "title": mission.title, "state": mission.state}
    for wait in decisions.joined(waiting.of_mission(project, mission)):
        kind = "transition" if wait.task else "mission"
        moves = store.events(mission.id, wait.task, kind) if wait.task or mission.state == MissionState.PAUSED else []
        message, command = f"{mission.id}: {wait.question}", next(iter(wait.choices.values()))
        key = digest(wait.question, str(len(moves)))
        found[key] = {"event": "waiting", **about, "task": wait.task, "message": message, "command": command}
    # Whoever merges a plain branch is there to see it end.
    if not mission.is_open and mission.has_plan:
        merged = progress(mission, store.all(Task, mission.id))
        message = f"{mission.id} ({mission.title}) ended: {mission.state_in_words}, {merged}. {mission.reason}"
        key = digest("ended", str(len(store.events(mission.id, "", "mission"))))
        command = f"harness status {mission.id}"
        found[key] = {"event": "ended", **about, "task": "", "message": message, "command": command}
    return found


def _send(project: Project, notice: Notice) -> str:
    """Returns what went wrong, if anything."""
    repo, config = project.repo, project.config
    notice = notice | {"message": one_line(notice["message"], 500)}
    facts = {f"HARNESS_{name.upper()}": value for name, value in notice.items()}
    # The main checkout, since in a worker's the command could be the worker's own script.
    site = Site(repo.home().root, facts)
    done = process.run(config.notify, cwd=site.path, env=site.env, timeout=SECONDS, stdin=json.dumps(notice))
    return "" if done.ok else one_line(f"It {done.ending}. {done.output}")
