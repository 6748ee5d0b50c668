"""When a fix merges, record which tasks wrote the code that it had to change."""

from __future__ import annotations

import re

from harness.engine.building.collisions.lock_files import is_lock_file
from harness.engine.judging.late_faults import MENDED
from harness.gates.tests.changes.sides import TEST_FILES, TEST_FOLDERS
from harness.model.records import Task, TaskState
from harness.project import Project
from harness.system.diffs import hunks_of
from harness.system.git import Repo
from harness.system.globs import matching

MAX_FILES = 30
MAX_HUNKS = 200  # of one file
MAX_COMMITS = 30
_NOT_THE_PRODUCT = (*TEST_FILES, *(f"{folder}/" for folder in TEST_FOLDERS), "/.harness/", "*.md")


def record(project: Project, fix: Task) -> None:
    if not fix.merged or not (fix.spec.kind == "fix" or fix.spec.fixes):
        return
    repo, store = project.repo, project.store
    before = f"{fix.merged}^"
    tasks = {task.merged: task for task in store.all(Task, state=TaskState.MERGED) if task.merged and not task.is_stage}
    merges = {_merge_of(repo, commit, before, set(tasks)) for commit in _blamed(repo, before, fix.merged)[:MAX_COMMITS]}
    for task in (tasks[commit] for commit in merges if commit):
        store.log(MENDED, task.mission, task.id, by=fix.ref, title=fix.title)


def _blamed(repo: Repo, before: str, after: str) -> list[str]:
    """The commits that wrote the lines which were replaced. For a fix that only adds, the lines that it follows."""
    changed = repo.changed(before, after)
    others = set(matching(_NOT_THE_PRODUCT, changed))
    paths = [path for path in changed if path not in others and not is_lock_file(path)][:MAX_FILES]
    hunks = {path: hunks_of(repo, before, after, path)[:MAX_HUNKS] for path in paths}
    only_adds = not any(hunk.old_size for own in hunks.values() for hunk in own)
    found: list[str] = []
    for path, own in hunks.items():
        if lines := [f"-L{max(h.old_start, 1)},+{max(h.old_size, 1)}" for h in own if h.old_size or only_adds]:
            blame = repo.attempt("blame", "--porcelain", "--no-textconv", *lines, before, "--", path).stdout
            found += re.findall(r"^([0-9a-f]{40,64}) \d+ \d+", blame, re.MULTILINE)
    return list(dict.fromkeys(found))


def _merge_of(repo: Repo, commit: str, tip: str, merges: set[str]) -> str:
    """The one of `merges` that brought the commit in, if any did."""
    if commit in merges:
        return commit
    later = repo.git("rev-list", "--ancestry-path", "--topo-order", "--reverse", f"{commit}..{tip}", "--").split()
    first = next((each for each in later if each in merges), "")
    return first if first and not repo.contains(f"{first}^", commit) else ""
