"""Tasks that had merged, and that a person has since taken off the branch. It may be a slip, so they are asked."""

from __future__ import annotations

from harness.door.branch import Landing
from harness.git import Repo
from harness.mission import states, targets
from harness.mission.records import DELIVERY, Mission, Task
from harness.project import Project


def notice(project: Project, mission: Mission) -> None:
    """Hold each merged task whose work has gone, and count as merged again each whose work is back."""
    store, repo = project.store, project.repo
    while _is_watched(project, mission := store.fresh(mission)):
        # Read after the store, so that it is never older than what the door has recorded.
        tip, seen = targets.tip(project, mission), mission.seen
        if tip == seen:
            return
        tasks = [task for task in store.all(Task, mission.id, state="held") if task.hold["kind"] == "removed"]
        if not repo.contains(tip, seen):
            tasks += [task for task in store.all(Task, mission.id, state="merged") if task.merged]
        gone = _gone(project, tasks, seen, tip) if tasks else set()
        with store.transaction():
            mission = store.fresh(mission)
            if mission.seen != seen or not _is_watched(project, mission):
                continue
            mission.seen = tip
            store.put(mission)
            for task in map(store.fresh, tasks):
                if task.state == "merged" and task.id in gone:
                    _hold(project, mission, task)
                elif task.hold.get("kind") == "removed" and task.id not in gone:
                    states.mark_merged(store, task, task.removed, f"Its work is back on {mission.target}.")
            if tasks:
                states.settle(store, mission.id)
            return


def _is_watched(project: Project, mission: Mission) -> bool:
    """A mission's own branch is deleted as it is delivered."""
    if not mission.seen or mission.kind != "plan" or mission.state == "complete":
        return False
    last = project.store.get(Task, DELIVERY, mission.id)
    if last is None or not last.stage:
        return True
    return not last.merged and all(DELIVERY not in each.merges for each in project.store.all(Landing, mission.id))


def _hold(project: Project, mission: Mission, task: Task) -> None:
    task.removed, task.merged = task.merged, ""
    reason = (
        f"It merged as {task.removed[:8]}, but {mission.target} has since been rewritten without its work. "
        f"If you put {mission.target} back as it was, resume."
    )
    # One that `doctor --recover` found merged has no round to judge again.
    states.hold(project.store, task, "removed", reason, back="submitted" if task.round else "ready")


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
    """An amended or rebased commit keeps its date and its subject, whatever becomes of its content."""
    if repo.contains(tip, f"{merge}^2"):
        return True
    own, new = (
        set(repo.git("log", "--format=%at %s", span, "--").splitlines())
        for span in (f"{merge}^..{merge}", f"{merge}..{tip}")
    )
    return not own.isdisjoint(new)


def _adds_nothing(repo: Repo, merge: str, tip: str) -> bool:
    tree, conflicts = repo.merge_tree(repo.scratch_commit(f"{tip}^{{tree}}", f"{merge}^"), merge)
    return not conflicts and not repo.changed(tip, tree)
