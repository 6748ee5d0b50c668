"""How work stands to a remote's branch: what it has taken in by a pull, and what a pull would conflict in."""

from __future__ import annotations

from harness.system import process, remote
from harness.system.git import ONLY_FETCH, GitError, Repo, clean_environment
from harness.system.text import count, one_line

FETCH_SECONDS = 5


def taken_in(repo: Repo, branch: str, tip: str, commit: str) -> list[str]:
    """For each remote, the newest commit of its `branch` that `commit` holds and `tip` lacks."""
    refs = repo.git("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}").split()
    shared = (repo.attempt("merge-base", ref, commit).stdout.strip() for ref in refs)
    return [base for base in dict.fromkeys(shared) if base and not repo.contains(tip, base)]


def is_clean_merge(repo: Repo, tree: str, *parents: str) -> bool:
    """Whether git would make this merge by itself, with nothing resolved or added by hand."""
    try:
        return len(parents) == 2 and repo.merge_tree(*parents) == (tree, [])
    except GitError:  # the histories are unrelated
        return False


def coming_conflict(repo: Repo, branch: str) -> str:
    """A warning if the branch conflicts with the one that it follows. Offline, the last fetch has to do."""
    fields = "--format=%(upstream:remotename)%0a%(upstream:remoteref)%0a%(upstream)"
    name, source, tracking = [*repo.git("for-each-ref", fields, f"refs/heads/{branch}").splitlines(), "", "", ""][:3]
    if not tracking.startswith("refs/remotes/"):
        name, source, tracking = "origin", f"refs/heads/{branch}", remote.tracking(branch)
    if not repo.resolve(tracking):
        return ""
    fetch = ["git", "fetch", *ONLY_FETCH, "--", name, f"+{source}:{tracking}"]
    process.run(fetch, cwd=repo.root, env=clean_environment() | remote.NO_PROMPT, timeout=FETCH_SECONDS)
    behind = int(repo.git("rev-list", "--count", f"refs/heads/{branch}..{tracking}"))
    try:
        paths = repo.merge_tree(f"refs/heads/{branch}", tracking)[1] if behind else []
    except GitError:  # the histories are unrelated
        return ""
    if not paths:
        return ""
    return (
        f"{tracking.removeprefix('refs/remotes/')} has moved on by {count(behind, 'commit')}, and conflicts with "
        f"{branch} in {one_line(', '.join(paths), 120)}. Before a push, run `git pull --no-rebase` on {branch}, "
        'resolve that, `git add` the files, and run: harness merge -m "Merge upstream"'
    )
