"""A throwaway worktree. Its first commit marks it, so that the door knows it wherever it goes."""

from __future__ import annotations

import re
import shlex
import uuid
from pathlib import Path

from harness.config.settings import Config
from harness.gates.prototypes import BRANCHES, KEPT, MARKER
from harness.system.errors import BadInput
from harness.system.git import Repo
from harness.system.locks import lock
from harness.system.text import one_line
from harness.workspaces import provision, snapshots, worktrees
from harness.workspaces.checkouts import furnishing


class Prototype:
    def __init__(self, repo: Repo, config: Config, name: str) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", name):
            raise BadInput(f"'{one_line(name, 60)}' cannot name a prototype. Use up to 40 of a-z, 0-9 and '-'.")
        self.repo, self.config, self.name = repo, config, name
        self.branch = f"{BRANCHES}/{name}"
        self.path = worktrees.editable_folder(repo, f"prototype-{name}")
        self.exports = repo.state / KEPT / f"{name}.sh"
        self.home = repo.at(self.path.parents[2])

    def open(self) -> None:
        """Start from the commit in hand, or go on with the prototype of this name."""
        is_new = not (self.path / ".git").exists()
        if is_new:
            self._add_worktree()
        if is_new or not self.exports.exists():
            self._release()
            self._prepare()

    def discard(self) -> str:
        """Returns the ref that keeps its commits and uncommitted files."""
        there = (self.path / ".git").exists()
        if not self.repo.resolve(f"refs/heads/{self.branch}"):
            if not there:
                raise BadInput(f"There is no prototype '{self.name}'.\nList them with: git branch -l '{BRANCHES}/*'")
            self.repo.at(self.path).git("branch", "--no-track", self.branch)  # it was renamed
        if (folder := self._checked_out_elsewhere()) is not None:
            raise BadInput(f"{self.branch} is checked out in {folder}.\nSwitch branch there, then run this again.")
        workspace = worktrees.Workspace(
            id=uuid.uuid4().hex[:6], mission=KEPT, task=self.name, path=str(self.path), branch=self.branch
        )
        snapshots.keep(self.home, workspace, frozenset(provision.copied_files(self.home, self.config)))
        self._release()
        snapshots.remove(self.home, workspace)
        return workspace.kept_ref

    def _checked_out_elsewhere(self) -> Path | None:
        trees = self.repo.worktrees()
        return next((path for path in trees if trees[path] == self.branch and path != self.path), None)

    def _add_worktree(self) -> None:
        if not (head := self.repo.resolve("HEAD")):
            raise BadInput("A prototype starts from a commit, and there is none.\nCommit once, then run this again.")
        if not self.repo.resolve(f"refs/heads/{self.branch}"):
            self.repo.git("branch", "--no-track", self.branch, self._marked(head))
        with lock(self.repo.lock_file("worktrees")):
            self.repo.git("worktree", "add", "--quiet", "--force", str(self.path), self.branch)
        worktrees.hide(self.repo, self.path)

    def _marked(self, head: str) -> str:
        blob = self.repo.git("hash-object", "-w", "--stdin", stdin="This is a prototype. It never merges.\n")
        tree = self.repo.tree_with(head, [f"100644 blob {blob}\t{MARKER}"])
        return self.repo.scratch_commit(tree, head, message=f"Start the prototype {self.name}")

    def _prepare(self) -> None:
        site = provision.lease(self.repo, self.config, self.path, f"p_{self.name.replace('-', '_')}")
        try:
            furnishing.prepare(self.repo, self.config, site)
        except BaseException:
            provision.release(self.repo, self.config, site)
            raise
        # In a file, since a value may hold a password.
        self.exports.parent.mkdir(exist_ok=True)
        self.exports.touch(mode=0o600)
        self.exports.write_text(shlex.join(["export", *(f"{name}={value}" for name, value in site.variables.items())]))

    def _release(self) -> None:
        if self.exports.exists():
            variables = dict(word.split("=", 1) for word in shlex.split(self.exports.read_text())[1:])
            provision.release(self.repo, self.config, provision.Site(self.path, variables))
            self.exports.unlink()
