"""Work that began on commits which a person has since amended or dropped. A merge would bring those back."""

from __future__ import annotations

from harness.mission.records import Mission, Task
from harness.project import Project


def own_change(project: Project, mission: Mission, task: Task) -> str:
    """The task's change alone, as one commit to apply to the tip. Empty where a merge gives the same."""
    repo, config = project.repo, project.config
    if mission.kind != "plan" or task.stage or not task.commit or mission.target != config.branch:
        return ""
    began = repo.attempt("merge-base", "--fork-point", config.ref, task.commit).stdout.strip()
    if not began or repo.contains(config.ref, began):
        return ""
    change = repo.scratch_commit(f"{task.commit}^{{tree}}", began)
    alone = repo.merge_tree(repo.scratch_commit(f"{config.ref}^{{tree}}", began), change)
    return "" if alone == repo.merge_tree(config.ref, task.commit) else change
