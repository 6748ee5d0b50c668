"""Merged tasks that a person has since reverted or taken off the branch. It may be a slip, so they are asked."""

from __future__ import annotations

import re
from dataclasses import replace

from harness.door.branch import Landing
from harness.engine.state import states, targets
from harness.model.events import Merged
from harness.model.records import DELIVERY, Hold, HoldKind, Mission, MissionState, Task, TaskState
from harness.project import Project
from harness.system.git import Repo


def notice(project: Project, mission: Mission) -> None:
    """Hold each merged task whose work has gone, and count as merged again each whose work is back."""
    store, repo = project.store, project.repo
    while _is_watched(project, mission := store.fresh(mission)):
        # Read after the store, so that it is never older than what the door has recorded.
        tip, seen = targets.tip(project, mission), mission.seen
        if tip == seen:
            return
        tasks = [task for task in store.all(Task, mission.id, state=TaskState.HELD) if task.held_for(HoldKind.REMOVED)]
        merged = [task for task in store.all(Task, mission.id, state=TaskState.MERGED) if task.merged]
        reverted = _reverted(repo, merged, seen, tip)
        reverted |= {task.id for task in tasks if _is_still_reverted(repo, task, tip)}
        if forward := repo.contains(tip, seen):
            merged = [task for task in merged if task.id in reverted]
        tasks += merged
        rewritten = _gone(project, tasks, seen, tip) if tasks else set()
        gone = reverted | rewritten
        with store.transaction():
            mission = store.fresh(mission)
            if mission.seen != seen or not _is_watched(project, mission):
                continue
            mission.seen = tip
            store.put(mission)
            for task in map(store.fresh, tasks):
                if task.is_merged and task.id in gone:
                    by_revert = task.id in reverted and (forward or task.id not in rewritten)
                    _hold(project, mission, task, seen, reverted=by_revert)
                elif task.held_for(HoldKind.REMOVED) and task.id not in gone:
                    states.record(store, task, Merged(task.removed, f"Its work is back on {mission.target}."))
            if tasks:
                states.settle(store, mission.id)
            return


def notice_old_reverts(project: Project, mission: Mission) -> None:
    """For a mission that was rebuilt from its commits' trailers, which a revert leaves in place."""
    store, repo, tip = project.store, project.repo, targets.tip(project, mission)
    for task in store.all(Task, mission.id, state=TaskState.MERGED):
        if _reverts(repo, task.merged, tip).get(task.merged) and not _adds_nothing(repo, task.merged, tip):
            with store.transaction():
                _hold(project, mission, task, task.merged, reverted=True)


def _is_watched(project: Project, mission: Mission) -> bool:
    """Whether to look for merged work that has left the mission's branch. Not once delivery deletes that branch."""
    if not mission.seen or not mission.is_plan or mission.state == MissionState.COMPLETE:
        return False
    last = project.store.get(Task, DELIVERY, mission.id)
    if last is None or not last.is_stage:
        return True
    return not last.merged and all(DELIVERY not in each.merges for each in project.store.all(Landing, mission.id))


def _hold(project: Project, mission: Mission, task: Task, before: str, *, reverted: bool) -> None:
    task.removed, task.merged = task.merged, ""
    if reverted:
        since = f"its work has since been reverted on {mission.target}"
    else:
        since = f"{mission.target} has since been rewritten without its work"
    reason = f"It merged as {task.removed[:8]}, but {since}. If you put {mission.target} back as it was, resume."
    # One that `doctor --recover` found merged has no round to judge again.
    hold = Hold(kind=HoldKind.REMOVED, back=TaskState.SUBMITTED if task.round else TaskState.READY)
    if reverted:
        hold = replace(hold, there_at=before, reverted_at=mission.seen)
    states.move(project.store, task, TaskState.HELD, reason, hold)


def _reverted(repo: Repo, tasks: list[Task], before: str, tip: str) -> set[str]:
    """The tasks that the commits since `before` undo, by `git revert` or by hand."""
    if not tasks or not repo.resolve(f"{before}^{{commit}}"):
        return set()
    names = {task.merged or task.removed: task.id for task in tasks}
    touched, named = set(repo.changed(before, tip)), _reverts(repo, before, tip)
    paths = {merge: own for merge, own in repo.changed_by(list(names)).items() if not touched.isdisjoint(own)}
    found = set()
    for merge in paths:
        # Where a later task undid it, that went through the door.
        by_hand = _is_undone(repo, merge, tip) and not _is_undone(repo, merge, before)
        if by_hand or (named.get(merge) and not _adds_nothing(repo, merge, tip)):
            found.add(merge)
    # With the lines that it built on gone too, a task cannot be told to be undone, only to be missing.
    missing = {path for merge in found for path in paths[merge]}
    for merge in paths.keys() - found:
        if missing.isdisjoint(paths[merge]) or _adds_nothing(repo, merge, tip):
            continue
        remaining = set(paths[merge]).intersection(repo.changed(f"{merge}^", tip)) - missing
        if not remaining or _adds_nothing(repo, merge, before):
            found.add(merge)
    return {names[merge] for merge in found}


def _is_still_reverted(repo: Repo, task: Task, tip: str) -> bool:
    """For a held task. After a revert only its content, or a second revert, shows that it is back."""
    assert task.hold is not None
    merge, before, after = task.removed, task.hold.there_at, task.hold.reverted_at
    if not after or not repo.resolve(f"{before}^{{commit}}"):
        return False
    if not repo.contains(tip, after):
        return bool(_reverted(repo, [task], before, tip))
    as_before = set(repo.changed(before, tip)).isdisjoint(repo.changed(f"{merge}^", merge))
    return not as_before and _reverts(repo, before, tip).get(merge, True) and not _adds_nothing(repo, merge, tip)


def _reverts(repo: Repo, before: str, tip: str) -> dict[str, bool]:
    """Each commit that one since `before` says it reverts, and whether that revert still stands."""
    found: dict[str, bool] = {}
    for entry in repo.names("log", "--topo-order", "--format=%H %B", f"{before}..{tip}", "--"):
        commit, _, message = entry.partition(" ")
        for named in re.findall(r"This reverts commit ([0-9a-f]{7,64})", message):
            if target := repo.resolve(named):
                found[target] = found.get(target, False) or not found.get(commit, False)
    return found


def _is_undone(repo: Repo, merge: str, tip: str) -> bool:
    return _leaves_alone(repo, merge, f"{merge}^", tip)


def _gone(project: Project, tasks: list[Task], before: str, tip: str) -> set[str]:
    repo = project.repo
    merges = {task.merged or task.removed: task for task in tasks}
    span = "".join(f"{commit}\n" for commit in (*merges, f"^{tip}"))
    order = repo.git("rev-list", "--reverse", "--topo-order", "--ignore-missing", "--stdin", stdin=span)
    rewritten = set(repo.changed(before, tip)) if repo.resolve(f"{before}^{{commit}}") else None
    gone: set[str] = set()
    missing: set[str] = set()
    for merge in filter(merges.__contains__, order.split()):
        task, paths = merges[merge], set(repo.changed(f"{merge}^", merge))
        if not paths.isdisjoint(repo.changed(f"{merge}^", tip)) and _was_copied(repo, merge, tip):
            continue
        left_alone = bool(task.merged) and rewritten is not None and rewritten.isdisjoint(paths)
        # Work that undoes some of what is missing only seems to be there.
        if paths & missing or not (left_alone or _adds_nothing(repo, merge, tip)):
            gone.add(task.id)
            missing |= paths
    return gone


def _was_copied(repo: Repo, merge: str, tip: str) -> bool:
    """Whether `tip` has the merge's commits, perhaps amended or rebased: those keep their date and subject."""
    if repo.contains(tip, f"{merge}^2"):
        return True
    own, new = (
        set(repo.git("log", "--format=%at %s", span, "--").splitlines())
        for span in (f"{merge}^..{merge}", f"{merge}..{tip}")
    )
    return not own.isdisjoint(new)


def _adds_nothing(repo: Repo, merge: str, tip: str) -> bool:
    return _leaves_alone(repo, f"{merge}^", merge, tip)


def _leaves_alone(repo: Repo, old: str, new: str, tip: str) -> bool:
    """Whether `tip` already has the change from `old` to `new`."""
    tree, conflicts = repo.apply(old, new, onto=tip)
    return not conflicts and not repo.changed(tip, tree)
