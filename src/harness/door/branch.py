"""Move a branch forward without damaging any checkout, recording the intent first."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path

from harness.door import submodules
from harness.system.errors import Refused, Waiting
from harness.system.git import ONLY_FETCH, Repo
from harness.system.record import Record
from harness.system.text import tail


@dataclass(kw_only=True)
class Landing(Record):
    """A move that is about to happen. After a crash, the branch itself says whether it did."""

    branch: str
    old: str
    new: str
    merges: dict[str, str]  # task -> the commit that lands it

    def happened(self, repo: Repo) -> bool:
        return repo.contains(f"refs/heads/{self.branch}", self.new)


class TipMoved(Refused):
    """Somebody committed while the gates ran, so what they passed is no longer what would land."""

    def __init__(self, branch: str) -> None:
        super().__init__(f"{branch} keeps moving while the gates run.")


def advance(repo: Repo, branch: str, old: str, new: str) -> None:
    """Move the branch from `old` to `new`. Raises TipMoved, or Waiting where the user's own work is in the way."""

    def check_tip() -> None:
        if repo.resolve(f"refs/heads/{branch}") not in (old, None):
            raise TipMoved(branch)

    # An editor that runs `git status` holds the index for a moment.
    for pause in (0, 0.2, 0.5, 1, 2):
        time.sleep(pause)
        check_tip()
        folder = next((path for path, name in repo.worktrees().items() if name == branch), None)
        if not (failure := _move(repo, folder, branch, new)):
            if folder:
                submodules.follow(repo.at(folder), old, new)
            return
        if ".lock': File exists" not in failure:
            break
    check_tip()
    raise Waiting(_obstacle(repo, folder, branch, failure))


def _move(repo: Repo, folder: Path | None, branch: str, new: str) -> str:
    """Returns git's complaint, if it has one."""
    # Never update-ref: on a branch that is checked out, the user's next commit would undo the merge.
    if folder is None:
        done = repo.attempt("fetch", *ONLY_FETCH, ".", f"{new}:refs/heads/{branch}")
    else:
        # Without the last two options git overwrites ignored files, or exits 0 and leaves conflicts.
        options = ("--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
        done = repo.at(folder).attempt("merge", *options, "--no-verify-signatures", new)
    return (done.stderr.replace("Aborting", "") or f"exit status {done.returncode}") if done.returncode else ""


def _obstacle(repo: Repo, folder: Path | None, branch: str, failure: str) -> str:
    if folder and not folder.exists():
        return f"{branch} is checked out in {folder}, which is gone. Tell git so: git worktree prune"
    # During a rebase or a bisect the branch is taken, although no checkout is on it.
    taken = [folder] if folder else [path for path in repo.worktrees() if f"'{path}'" in failure]
    if taken and (command := repo.at(taken[0]).under_way()):
        return f"A git {command} in {taken[0]} is in the way, and was left as it is. Finish or abort it."
    if "overwrit" in failure or "untracked" in failure:
        return f"Uncommitted work in {folder} is in the way, and was left as it is. git says: {tail(failure, 600)}"
    return f"{branch} could not be moved. git says: {tail(failure, 600)}"
