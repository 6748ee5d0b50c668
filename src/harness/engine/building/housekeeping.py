"""Clear away what ended missions leave behind: spare checkouts, refs and lock files."""

from __future__ import annotations

import re

from harness.model.records import Mission, MissionState, Task, TaskState
from harness.project import Project
from harness.system import locks
from harness.workspaces.checkouts import expiry

ARCHIVE = "refs/harness/archive"
_JUDGED = "refs/harness/judged/"
_OF_A_TASK = re.compile(r"refs/harness/(m\d+)/(.+)-(?:a\d+|[0-9a-f]{12})")


def run(project: Project, ended: Mission) -> None:
    with locks.lock(project.repo.lock_file("housekeeping")):
        _archive_refs(project)
        if ended.is_plan and not project.store.all(Mission, state=MissionState.RUNNING):
            expiry.shrink(project.repo)
        expiry.sweep()
        for file in project.repo.locks.iterdir():
            locks.discard(file)


def _archive_refs(project: Project) -> None:
    """Replace the refs of merged tasks with one that holds all their commits, which reports and lessons read."""
    repo = project.repo
    listing = repo.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/harness")
    refs = {name: commit for name, _, commit in (line.partition(" ") for line in listing.splitlines())}
    spent = {name: refs[name] for name in _spent(project, list(refs))}
    if not spent:
        return
    earlier = refs.get(ARCHIVE, "")
    parents = dict.fromkeys(filter(None, [earlier, *spent.values()]))
    archive = repo.scratch_commit(repo.git("mktree"), *parents, message="harness: the rounds of merged tasks")
    # All or nothing, and only if each ref is where it was. Otherwise the next mission's end sees to it.
    steps = [f"update {ARCHIVE} {archive} {earlier}".strip(), *(f"delete {name} {old}" for name, old in spent.items())]
    repo.attempt("update-ref", "--stdin", stdin="".join(f"{step}\n" for step in steps))


def _spent(project: Project, refs: list[str]) -> list[str]:
    """The refs that may be archived. Those of unmerged work stay, since `status` tells how to restore from them."""
    store = project.store
    owners = {name: (match[1], match[2]) for name in refs if (match := _OF_A_TASK.fullmatch(name))}
    merged, unsaved = set(), set()
    for name in {mission for mission, _ in owners.values()}:
        if (mission := store.get(Mission, name)) and mission.state == MissionState.COMPLETE:
            merged |= {(name, task.id) for task in store.all(Task, name, state=TaskState.MERGED)}
            latest = {event.data["ref"]: event.data["uncommitted"] for event in store.events(name, kind="kept")}
            unsaved |= {ref for ref, uncommitted in latest.items() if uncommitted}
    return [name for name in refs if name.startswith(_JUDGED) or (owners.get(name) in merged and name not in unsaved)]
