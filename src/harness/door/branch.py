"""Move a branch forward without damaging any checkout, recording the intent first."""

from __future__ import annotations

from dataclasses import dataclass

from harness.errors import Refused, Waiting
from harness.git import Repo
from harness.store import Record
from harness.text import tail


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


def advance(repo: Repo, branch: str, old: str, new: str) -> None:
    """Raises TipMoved, or Waiting where the user's own work is in the way."""

    def check_tip() -> None:
        if repo.resolve(f"refs/heads/{branch}") not in (old, None):
            raise TipMoved(f"{branch} keeps moving while the gates run.")

    check_tip()
    folder = next((path for path, name in repo.worktrees().items() if name == branch), None)
    # Never update-ref: on a branch that is checked out, the user's next commit would undo the merge.
    if folder is None:
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
        done = repo.attempt("fetch", *options, ".", f"{new}:refs/heads/{branch}")
    else:
        # Without the last two options git overwrites ignored files, or exits 0 and leaves conflicts.
        options = ("--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
        done = repo.at(folder).attempt("merge", *options, "--no-verify-signatures", new)
    if done.returncode:
        check_tip()
        said = tail(done.stderr.replace("Aborting", ""), 600)
        raise Waiting(
            f"Uncommitted work in {folder or repo.root} is in the way, and was left as it is. git says: {said}"
        )
