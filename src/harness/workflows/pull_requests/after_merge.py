"""After GitHub has merged a pull request: record it, catch up with it, and clear away what it made redundant."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from harness.door.branch import advance
from harness.door.github import merging
from harness.engine.landing import origins
from harness.engine.state import delivery, writer
from harness.model.events import Merged, Released
from harness.model.records import Mission, Task, TaskState
from harness.project import Project
from harness.system import remote
from harness.system.errors import HarnessError
from harness.system.locks import lock
from harness.system.record import Json
from harness.workflows.changes import branches
from harness.workspaces.worktrees import Workspace, hidden_edits

_REBUILT = re.compile(r"(^|/)(node_modules|\.?venv|__pycache__|\.\w+_cache|target|dist|build|\.next|[^/]+\.egg-info)/$")


def record_merge(project: Project, mission: Mission, task: Task, pull: Json) -> None:
    store, branch, commit = project.store, pull["base"]["ref"], pull["merge_commit_sha"]
    merging.note_merged(project, pull)
    with store.transaction():
        task = store.fresh(task)
        if task.state == TaskState.HELD and task.progress == TaskState.APPROVED:
            writer.apply(project, task, Released())
        if task.state != TaskState.APPROVED:
            return
        store.log("landed", mission.id, branch=branch, old=task.pull.base, new=commit, url=pull["html_url"])
        writer.apply(project, task, Merged(commit, f"{commit[:8]} on {branch}, by {pull['html_url']}"))
    if catch_up(project):
        origins.record(project, store.fresh(task))
        branches.go_home(project, mission)
    if task.is_stage:
        delivery.clean_up(project, mission, task)


def catch_up(project: Project) -> bool:
    """Fast-forward the local protected branch, unless it has commits or edits of the user's in the way."""
    repo, branch = project.repo, project.config.branch
    with suppress(HarnessError):
        new, old = remote.fetch_branch(repo, branch), repo.resolve(f"refs/heads/{branch}")
        if old and repo.contains(new, old):
            advance(repo, branch, old, new)
            return True
    return False


def sweep(project: Project, pull: Json) -> list[Path]:
    """Remove the linked worktrees on the merged branch that hold nothing else. Their branch stays."""
    repo, head = project.repo, pull["head"]
    in_use = {Path(workspace.path) for workspace in project.store.all(Workspace)} | {repo.root}
    copied = project.copied_files()
    removed = []
    with lock(project.repo.lock_file("worktrees")):
        for path, branch in list(repo.worktrees().items())[1:]:
            if branch != head["ref"] or path in in_use or not path.is_dir():
                continue
            # git would delete ignored files without asking.
            ignored = repo.at(path).names("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
            own = [
                name for name in ignored if not _REBUILT.search(name) and not _is_copy(path / name, copied.get(name))
            ]
            merged = repo.contains(head["sha"], f"refs/heads/{branch}")
            own += hidden_edits(repo.at(path))
            if merged and not own and repo.attempt("worktree", "remove", str(path)).returncode == 0:
                removed.append(path)
    return removed


def _is_copy(file: Path, original: Path | None) -> bool:
    return original is not None and file.is_file() and file.read_bytes() == original.read_bytes()
