"""Work that began on commits which a person has since amended or dropped. A merge would bring those back."""

from __future__ import annotations

from harness.engine.building import reservations
from harness.engine.state import removals, targets
from harness.model.records import Mission, Stage, Task
from harness.project import Project
from harness.system.errors import Refused

RECENT_TIPS = 200  # of the branch's log, that are read


def note_start(project: Project, task: Task, tip: str) -> None:
    """Remember what the work builds on. The branch's own log is often emptied along with a commit that is purged."""
    if [event.data["tip"] for event in project.store.events(task.mission, task.id, "began")][-1:] != [tip]:
        project.store.log("began", task.mission, task.id, tip=tip)


def lost_base(project: Project, mission: Mission, task: Task, tip: str) -> str:
    """The commit that the task's own change starts from, if a merge into `tip` would bring more than that, or less."""
    repo = project.repo
    if task.stage not in (Stage.NONE, Stage.DELIVERY) or not task.commit:
        return ""
    if task.removed and repo.contains(tip, task.commit):  # it was reverted, so to git it has merged already
        return repo.attempt("merge-base", f"{task.removed}^", task.commit).stdout.strip()
    own = repo.git("rev-list", task.commit, "--not", tip, "--").split()
    if len(own) < 2:
        return ""
    starts = _starts(project, mission, task, own)
    span = "".join(f"{commit}\n" for commit in (*starts, f"^{tip}"))
    dropped = set(repo.git("rev-list", "--ignore-missing", "--stdin", stdin=span).split())
    if not (lost := starts & dropped):
        return ""
    base = repo.attempt("merge-base", task.commit, *lost).stdout.strip()
    return base if base in dropped else ""


def _starts(project: Project, mission: Mission, task: Task, own: list[str]) -> set[str]:
    """Tips that the task's branch has had, and that its work may hold. `own` is what it holds and the tip lacks."""
    repo, store, config = project.repo, project.store, project.config
    tips = [event.data["tip"] for event in store.events(mission.id, task.id, "began")]
    if not mission.is_plan and not mission.iteration:
        return set(tips[-1:])  # what was dropped before a person offers their branch is theirs to bring back
    found = set(tips)
    if mission.iteration:
        found.add(mission.base)
    if task.is_stage:
        moves = [event.data for event in store.events(mission.id, kind="landed")]
        first = [move["old"] for move in moves if move["branch"] == mission.target][:1]
        merged = [each.merged for each in store.view(Task, mission.id) if each.merged and not each.is_stage]
        # A recovered mission's first move starts from its own earlier work, which nobody has dropped.
        return found.union(start for start in first if not any(repo.contains(start, commit) for commit in merged))
    if task.removed:
        found.add(repo.resolve(f"{task.removed}^"))
    # A worker may have merged a later tip by itself.
    ref = config.ref if mission.target == config.branch else f"refs/heads/{mission.target}"
    logged = repo.attempt("rev-list", "--walk-reflogs", f"--max-count={RECENT_TIPS}", ref, "--").stdout.split()
    submitted = {event.data["commit"] for event in store.events(mission.id, task.id, "submitted")}
    return set(filter(None, found)) | (set(own).intersection(logged) - submitted)


def own_change(project: Project, mission: Mission, task: Task) -> str:
    """The task's change alone, as one commit to apply to the tip. Empty where a merge will do."""
    base = lost_base(project, mission, task, targets.tip(project, mission, task)) if task.commit else ""
    return project.repo.scratch_commit(f"{task.commit}^{{tree}}", base) if base else ""


def require_needs(project: Project, mission: Mission, task: Task, tip: str) -> None:
    """Before a worker starts on `tip`. Unless somebody else has moved the branch, this asks git nothing."""
    store = project.store
    if mission.seen not in ("", tip):
        removals.notice(project, mission)
    if not task.is_stage and (
        gone := [name for name in task.needs if (need := store.get(Task, name, mission.id)) and need.removed]
    ):
        reservations.interrupt(project, mission, task.id)
        raise Refused(
            f"{task.id} needs {', '.join(gone)}, whose work is no longer on {mission.target}.\n"
            f"End your turn. A person decides, as this says: harness status {mission.id}"
        )
