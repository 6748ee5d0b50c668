"""Move submitted work off commits that a person has taken from the branch, with no worker unless it conflicts."""

from __future__ import annotations

from harness.door.message_hook import MessageRefused
from harness.engine.building import rewrites
from harness.engine.state import commit_messages, rounds, states, targets
from harness.model.causes import Cause
from harness.model.events import Faulted, Held, Submitted
from harness.model.records import HoldKind, Mission, Task, TaskState
from harness.project import Project
from harness.system.errors import Waiting
from harness.system.git import CannotCommit


def move_if_needed(project: Project, mission: Mission, task: Task, tip: str) -> bool:
    """True if the task must not be judged or land as it is. It is then submitted anew, sent back or held."""
    store = project.store
    if not (base := rewrites.lost_base(project, mission, task, tip)):
        if mission.is_plan:
            rewrites.note_start(project, task, tip)  # which may be merged into the work from here on
        return False
    commit = obstacle = ""
    is_own = mission.is_branch and not mission.iteration  # its owner may have meant to move those commits to it
    try:
        commit = "" if is_own else _replay(project, mission, task, base, tip)
    except (CannotCommit, Waiting) as error:
        obstacle = str(error)
    with store.transaction():
        now = store.fresh(task)
        if (now.state, now.round) != (task.state, task.round):
            return True
        if commit:
            rewrites.note_start(project, now, tip)
            states.record(store, now, Submitted(commit))
        elif obstacle:
            states.record(store, now, Held(HoldKind.FAULT, obstacle, back=TaskState.SUBMITTED))
        else:
            branch = targets.branch(project, mission, now)
            reason = f"{branch} was rewritten after this work began, so it has to move to the new tip."
            if mission.is_branch:
                reason += f" Leave out what was dropped: git rebase --onto {branch} {base[:12]}"
            if is_own:
                reason += ", or run `harness merge` again to land that too."
            states.record(store, now, Faulted(Cause.CONFLICT, reason, retry=TaskState.REJECTED))
        states.settle(store, mission.id)
    return True


def _replay(project: Project, mission: Mission, task: Task, base: str, tip: str) -> str:
    """The task's own change as one commit on the tip. Empty where that needs a worker."""
    tree, conflicts = project.repo.apply(base, task.commit, onto=tip)
    if conflicts:
        return ""
    try:
        message, author = commit_messages.for_replay(project, mission, task, tip, base)
    except MessageRefused:
        return ""
    commit = project.repo.commit(tree, tip, message=message, author=author)
    rounds.protect(project, task, commit)
    return commit
