"""Work that began on commits which a person has since amended or dropped. A merge would bring those back."""

from __future__ import annotations

from harness.errors import Refused
from harness.mission import agents, targets
from harness.mission.records import Mission, Task
from harness.project import Project


def own_change(project: Project, mission: Mission, task: Task) -> str:
    """The task's change alone, as one commit to apply to the tip. Empty where a merge gives the same."""
    repo, config = project.repo, project.config
    if mission.kind != "plan" or task.stage or not task.commit:
        return ""
    ref = config.ref if mission.target == config.branch else f"refs/heads/{mission.target}"
    began = repo.attempt("merge-base", "--fork-point", ref, task.commit).stdout.strip()
    if task.removed and not began:  # the branch's log has the task itself, which hides where it forked
        began = repo.attempt("merge-base", f"{task.removed}^", task.commit).stdout.strip()
    if not began or repo.contains(tip := targets.tip(project, mission), began):
        return ""
    change = repo.scratch_commit(f"{task.commit}^{{tree}}", began)
    alone = repo.merge_tree(repo.scratch_commit(f"{tip}^{{tree}}", began), change)
    return "" if alone == repo.merge_tree(tip, task.commit) else change


def require_needs(project: Project, mission: Mission, task: Task, tip: str) -> None:
    """Before a worker starts on `tip`. Unless somebody else has moved the branch, this asks git nothing."""
    store = project.store
    if mission.seen not in ("", tip):
        from harness.mission import removals

        removals.notice(project, mission)
    if not task.stage and (
        gone := [name for name in task.needs if (need := store.get(Task, name, mission.id)) and need.removed]
    ):
        agents.interrupt(project, mission, task.id)
        raise Refused(
            f"{task.id} needs {', '.join(gone)}, whose work is no longer on {mission.target}.\n"
            f"End your turn. A person decides, as this says: harness status {mission.id}"
        )
