"""Bring submitted work up to a tip that it collides with. As after any clean merge, its reviews stand."""

from __future__ import annotations

from dataclasses import replace

from harness.door import message_hook
from harness.engine.building import rewrites
from harness.engine.building.collisions import merging, migrations
from harness.engine.state import rounds, targets, writer
from harness.gates.work import Conflict
from harness.model.causes import Cause
from harness.model.events import Faulted
from harness.model.records import Mission, Task, TaskState
from harness.project import Project
from harness.system.errors import Waiting
from harness.system.git import CannotCommit
from harness.system.text import one_line

MESSAGE = "Merge the current tip"


class Misplaced(Conflict):
    """git merges these migrations, but they do not follow those on the tip."""


def catch_up(project: Project, mission: Mission, task: Task, tip: str) -> Task:
    """The task, with a new commit if code had something to settle. Raises Conflict if a worker is needed."""
    repo, store = project.repo, project.store
    if not mission.is_plan:
        return task  # it is somebody's own branch
    if not _may_be_settled(project, task, tip) or rewrites.own_change(project, mission, task):
        return task
    merge = merging.merge(repo, project.config, tip, task.commit)
    if merge.conflicts:
        raise Conflict(mission.target, merge.conflicts)
    if merge.misplaced:
        raise Misplaced(mission.target, merge.misplaced)
    parents = [task.commit] if repo.contains(task.commit, tip) else [task.commit, tip]
    try:
        commit = repo.commit(merge.tree, *parents, message=_message(project))
    except (CannotCommit, message_hook.MessageRefused, Waiting):
        raise Conflict(mission.target, merge.settled) from None
    rounds.protect(project, task, commit)
    with store.transaction():
        now = store.fresh(task)
        if (now.state, now.commit) != (task.state, task.commit):
            return task  # somebody decided otherwise meanwhile, which the caller sees when it records its result
        store.put(replace(rounds.current(store, now), commit=commit))
        now.commit = commit
        store.put(now)
        store.log("caught_up", mission.id, task.id, commit=commit, paths=merge.settled)
    return now


def _message(project: Project) -> str:
    if project.config.squashes:
        return MESSAGE  # which never lands
    return message_hook.first_accepted(project.repo, project.config, (MESSAGE, f"chore: {MESSAGE.lower()}"))


def _may_be_settled(project: Project, task: Task, tip: str) -> bool:
    """Whether it collides with the tip, and in nothing but manifests, lock files and migrations."""
    tree, conflicts = project.repo.merge_tree(tip, task.commit)
    if conflicts:
        return merging.is_mechanical(conflicts)
    return bool(migrations.clashes(project.repo, tip, tree))


def line_up(project: Project, mission: Mission, tasks: list[Task], tip: str) -> list[Task]:
    """Those of the approved tasks that can go through the door together. The others wait for the next batch."""
    if not mission.is_plan:
        return tasks
    batch: list[Task] = []
    taken: set[str] = set()
    for task in tasks:
        fork = project.repo.git("merge-base", tip, task.commit)
        changed = project.repo.changed(fork, task.commit)
        # Only one task at a time can be next in a folder of migrations, or have a lock file written for it.
        folders, files = set(migrations.folders(changed)), {path for path in changed if merging.is_mechanical([path])}
        if folders & taken or (files & taken and _may_be_settled(project, task, tip)):
            continue
        try:
            batch.append(catch_up(project, mission, task, tip))
        except Conflict as error:
            hand_back(project, mission, task, error)
            continue
        taken |= folders | files
    return batch


def hand_back(project: Project, mission: Mission, task: Task, conflict: Conflict) -> None:
    """To a worker, at no cost in repairs."""
    branch, paths = targets.branch(project, mission, task), ", ".join(conflict.paths)
    if isinstance(conflict, Misplaced):
        reason = f"{branch} has gained a migration in the same place. Make these again so that they follow it: {paths}."
    else:
        reason = f"It conflicts with {branch} in: {paths}."
    reason = one_line(reason, 400)
    if mission.is_branch:
        tip = f"origin/{branch}" if project.config.pull_requests else branch
        reason += f" Resolve that with: git merge {tip}"
    writer.apply(project, task, Faulted(Cause.CONFLICT, reason, retry=TaskState.REJECTED))
