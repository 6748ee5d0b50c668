"""What a brief says of work that is not the task's own: its sibling tasks, and the other side of a conflict."""

from __future__ import annotations

from harness.briefs.layout import bullets, cut, first
from harness.model.records import Task, TaskState
from harness.system.diffs import PLAIN_DIFF
from harness.system.git import Repo
from harness.system.store import Store
from harness.system.text import one_line

MAX_SIBLINGS = 12
MAX_COMMITS = 10
MAX_FILES = 30
DIFF_SIZE = 3500


def siblings(store: Store, task: Task) -> str:
    """The closest first. Their states are left out, since the reviewers of a round all get the same text."""
    if task.is_stage:
        return ""
    others = {
        name: needs or []
        for name, needs, stage, state in store.values(Task, task.mission, "needs", "stage", "state")
        if name != task.id and not stage and state != TaskState.DROPPED
    }
    closest = sorted(others, key=lambda name: (task.id not in others[name], name not in task.needs))[:MAX_SIBLINGS]
    lines = [_describe(other, task) for name in closest if (other := store.get(Task, name, task.mission))]
    if len(others) > MAX_SIBLINGS:
        lines.append(f"and {len(others) - MAX_SIBLINGS} more")
    return f"What these cover is not this task's to build.\n{bullets(lines)}" if lines else ""


def _describe(other: Task, task: Task) -> str:
    line = f"{other.id}: {other.title}"
    if task.id in other.needs:
        line += " (builds on this task)"
    elif other.id in task.needs:
        line += " (this task builds on it)"
    if paths := other.spec.paths:
        line += f". Paths: {one_line(', '.join(paths), 80)}"
    if criteria := other.spec.criteria:
        line += f". Criteria: {'; '.join(criterion.text.rstrip('. ') for criterion in criteria)}."
    return one_line(line, 260)


def other_side(repo: Repo, commit: str, tip: str, *, also_without_conflict: bool = False) -> str:
    """What reached `tip` after `commit` forked from it, in the files where the two conflict.

    Work can also collide in behaviour alone. Then every file counts.
    """
    fork = repo.attempt("merge-base", commit, tip).stdout.strip()
    if not fork or fork == tip:
        return ""
    conflicts = repo.merge_tree(commit, tip)[1]
    if not conflicts and not also_without_conflict:
        return ""
    paths = (conflicts or repo.changed(fork, tip))[:MAX_FILES]
    places = [f":(top,literal){path}" for path in paths]
    log = repo.git("log", "--first-parent", "--format=%h %s", f"{fork}..{tip}", "--", *places)
    commits = [one_line(line) for line in log.splitlines()]
    # The smallest first, so that a lock file does not take the room.
    whole = repo.git(*PLAIN_DIFF, fork, tip, "--", *places)
    files = sorted(f"\n{whole}".split("\ndiff --git ")[1:], key=len)
    diff = cut("\n".join(f"diff --git {text}" for text in files), DIFF_SIZE, "the commits above have the rest")
    where = f", in {one_line(', '.join(conflicts), 400)}" if conflicts else ""
    return f"This merged first{where}. Both it and this task must work.\n{first(commits, MAX_COMMITS)}\n\n{diff}"
