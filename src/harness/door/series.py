"""Put commits on a tip one by one, as a rebase does, without touching a checkout."""

from __future__ import annotations

from collections.abc import Sequence

from harness.system.git import Author, Repo


def rebased(repo: Repo, commits: Sequence[str], tip: str, tree: str) -> str | None:
    """The last of the commits on `tip`. None if one conflicts, or if they do not add up to `tree`."""
    for commit in commits:
        parent, name, email, message = repo.git("log", "-1", "--format=%P%n%an%n%ae%n%B", commit, "--").split("\n", 3)
        if parent == tip:
            tip = commit
            continue
        moved, conflicts = repo.apply(parent, commit, onto=tip)
        if conflicts:
            return None
        tip = repo.commit(moved, tip, message=message, author=Author(name, email))
    return tip if repo.resolve(f"{tip}^{{tree}}") == tree else None
