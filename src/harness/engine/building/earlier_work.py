"""Prepare a workspace with what earlier attempts at the task have left, merged with the tip."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from posixpath import dirname

from harness.engine.building import rewrites
from harness.engine.building.collisions import catching_up, lock_files, merging
from harness.model.records import Mission, Task
from harness.project import Project
from harness.system.git import NO_HOOKS, WHOLE_SIDES, Repo
from harness.system.text import one_line
from harness.workspaces import worktrees
from harness.workspaces.provision import SetupFailed
from harness.workspaces.worktrees import Workspace


def prepare(
    project: Project, mission: Mission, task: Task, workspace: Workspace, tip: str, set_up: Callable[[], None]
) -> None:
    """Fill the workspace and call `set_up`, which runs `setup` there and never meets a conflict."""
    here, command = project.repo.at(workspace.path), project.config.setup
    earlier = _EarlierWork(project, mission, task, tip)
    earlier.put_in(project.repo, workspace)
    if command and worktrees.unmerged(here):
        remark = f"Dependencies are installed as the tip has them. If yours differ, resolve, then run: {command}"
    else:
        try:
            set_up()
            return
        except SetupFailed as error:
            remark = f"`{command}` works on the tip, and fails with this task's work: {one_line(error.output, 600)}"
    # Only a worker can mend what keeps `setup` from running, so the workspace is set up without that work.
    worktrees.create(here, workspace, tip)
    set_up()
    earlier.put_in(here, workspace)
    workspace.remarks.append(remark)


class _EarlierWork:
    def __init__(self, project: Project, mission: Mission, task: Task, tip: str) -> None:
        self._project, self._task, self._tip = project, task, tip
        self._replay = rewrites.own_change(project, mission, task)

    def put_in(self, repo: Repo, workspace: Workspace) -> None:
        """A conflict that takes judgement is left in place for the worker. `repo` is as for `worktrees.create`."""
        here, task = repo.at(workspace.path), self._task
        worktrees.create(repo, workspace, self._tip if self._replay else task.commit or self._tip)
        workspace.remarks = []
        if self._replay:
            if here.attempt(*WHOLE_SIDES, "cherry-pick", "--no-commit", self._replay).returncode == 0:
                here.attempt(*NO_HOOKS, "commit", "--quiet", "--file=-", stdin=task.title)
        elif task.commit:
            self._merge_tip(here, workspace)
        if task.unsaved and not here.attempt("cherry-pick", "--no-commit", "--mainline=1", task.unsaved).returncode:
            self._project.store.log("restored", task.mission, task.id, commit=task.unsaved)

    @cached_property
    def _merge(self) -> merging.Merge:
        return merging.merge(self._project.repo, self._project.config, self._tip, self._task.commit)

    def _merge_tip(self, here: Repo, workspace: Workspace) -> None:
        """Merge the tip into the workspace, since the gates judged the work merged with it."""
        options = ("--quiet", "--ff", "--no-edit", "--no-verify-signatures", "-m", catching_up.MESSAGE)
        settled = self._merge.settled
        if not settled:
            here.attempt(*NO_HOOKS, *WHOLE_SIDES, "merge", *options, self._tip)
        else:
            here.attempt(*NO_HOOKS, *WHOLE_SIDES, "merge", *options, "--no-commit", self._tip)
            paths = [f":(top,literal){path}" for path in settled]
            here.git(*NO_HOOKS, "checkout", "--quiet", "--no-overlay", self._merge.tree, "--", *paths)
            if not worktrees.unmerged(here):
                here.attempt(*NO_HOOKS, "commit", "--quiet", "-m", catching_up.MESSAGE)
            workspace.remarks.append(f"These are already merged or renumbered for you: {one_line(', '.join(settled))}")
        for path in filter(lock_files.is_lock_file, self._merge.conflicts):
            command = lock_files.tool_for(path, here.read(self._tip, path) or "").command
            workspace.remarks.append(
                f"Do not edit {path} by hand. Resolve its manifest, take the tip's copy "
                f"(git checkout --theirs {path}), then run in {dirname(path) or 'the top folder'}: {command}"
            )
