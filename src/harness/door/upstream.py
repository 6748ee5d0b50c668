"""The commits of a remote's branch that a piece of work has merged, as the resolution of a pull does."""

from __future__ import annotations

from harness.system.git import Repo


def taken_in(repo: Repo, branch: str, tip: str, commit: str) -> list[str]:
    """For each remote, the newest commit of its `branch` that `commit` holds and `tip` lacks."""
    refs = repo.git("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}").split()
    shared = (repo.attempt("merge-base", ref, commit).stdout.strip() for ref in refs)
    return [base for base in dict.fromkeys(shared) if base and not repo.contains(tip, base)]
