"""Put one of the pool's clones on a commit, whatever kind of clone the user's own repository is."""

from __future__ import annotations

from pathlib import Path

from harness.checkouts import leftovers
from harness.git import NO_HOOKS, GitError, Repo


def switched(repo: Repo, path: Path, commit: str) -> Repo:
    clone = Repo(path, path / ".git")
    _fetch_missing(repo, commit)
    try:
        _switch(repo, clone, commit)
    except GitError:
        # New, or damaged by a kill or by the user's `git gc`. Nothing in it is worth keeping.
        leftovers.remove(path)
        repo.git("clone", "--quiet", "--shared", "--no-checkout", "--template=", str(repo.common), str(path))
        # git ignores --shared for a shallow repository.
        (clone.common / "objects/info/alternates").write_bytes(bytes(repo.common / "objects") + b"\n")
        _switch(repo, clone, commit)
    if (path / ".gitmodules").exists():
        # A submodule's relative address starts from the user's remote, and the clone's remote is the user.
        origin = repo.attempt("config", "remote.origin.url").stdout.strip() or repo.home().root
        clone.attempt("-c", f"remote.origin.url={origin}", "submodule", "--quiet", "init")
    return clone


def _switch(repo: Repo, clone: Repo, commit: str) -> None:
    clone.git(f"--git-dir={clone.common}", *NO_HOOKS, "checkout", "--quiet", "--force", "--detach", commit)
    try:
        (clone.common / "shallow").write_bytes((repo.common / "shallow").read_bytes())
    except FileNotFoundError:
        (clone.common / "shallow").unlink(missing_ok=True)


def _fetch_missing(repo: Repo, commit: str) -> None:
    """A partial clone gets a file's content when it first needs it, and one that borrows from it cannot."""
    if not any((repo.common / "objects/pack").glob("*.promisor")):
        return
    if "\n?" in repo.git("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", commit):
        # A diff asks for all that it lacks at once.
        repo.git("diff-tree", "-r", "--shortstat", repo.git("mktree"), commit)
