"""What the door needs of an approved task before it runs the gates: pointers that can be fetched, and a message."""

from __future__ import annotations

import re

from harness.door import submodules
from harness.door.message_hook import MessageRefused
from harness.door.queue import Entry
from harness.engine.state import commit_messages, delivery, remote_target, rounds, writer
from harness.model.causes import Cause
from harness.model.events import Faulted, Held
from harness.model.records import HoldKind, Mission, Task, TaskState
from harness.project import Project
from harness.system.errors import HarnessError, Refused, Waiting


class BumpUndone(Refused):
    """A worker committed a submodule that lagged behind the tip."""


def entry(project: Project, mission: Mission, task: Task, tip: str) -> Entry | None:
    """The task as an entry for the merge queue. None if it cannot be committed, and the task then says why."""
    store = project.store
    try:
        _check_submodules(project, mission, task, tip)
        message, author = commit_messages.for_landing(project, mission, task, tip)
    except (BumpUndone, MessageRefused, Waiting) as error:
        writer.apply(project, task, _turned_away(error))
        return None
    excuses = rounds.excuses(task, rounds.current(store, task))
    parts = delivery.task_commits(project, task)
    return Entry(task.id, task.commit, message, rounds.promise(mission, task), excuses, author, parts)


def _check_submodules(project: Project, mission: Mission, task: Task, tip: str) -> None:
    repo = project.repo
    for move in submodules.moves(repo, f"{tip}...{task.commit}"):
        by_worker = mission.is_plan and not task.is_stage
        if by_worker and not _is_about(task, move.path) and submodules.goes_back(repo, tip, move):
            raise BumpUndone(
                f"It moves the submodule {move.path} back, which the task does not ask for. Undo that, and commit: "
                f"git checkout {tip[:12]} -- {move.path} && git submodule update {move.path}"
            )
        submodules.require_fetchable(repo, task.commit, move, by_others=remote_target.goes_out(project, mission, task))


def _is_about(task: Task, path: str) -> bool:
    asked = " ".join([task.title, task.spec.description, *task.spec.paths])
    return bool(re.search(rf"(?<!\w){re.escape(path.rpartition('/')[2])}(?!\w)", asked, re.IGNORECASE))


def _turned_away(error: HarnessError) -> Faulted | Held:
    if isinstance(error, MessageRefused):
        # What to do comes first, since a long reason is cut short.
        reason = f"Only its message has to change: git commit --amend -m MESSAGE. {error}"
        return Faulted(Cause.MESSAGE, reason, retry=TaskState.REJECTED)
    if isinstance(error, BumpUndone):
        return Faulted(Cause.CONFLICT, str(error), retry=TaskState.REJECTED)
    return Held(HoldKind.FAULT, str(error), back=TaskState.APPROVED)
