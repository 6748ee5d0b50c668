"""Recognise a prototype in a piece of work, whatever its branch is called by now."""

from __future__ import annotations

from harness.gates.report import Finding
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system.git import SCRATCH_EMAIL, Repo

MARKER = ".harness-prototype"
BRANCHES = "prototype"
KEPT = "prototypes"


def finding(work: Work) -> Finding | None:
    if not (evidence := _evidence(work)):
        return None
    return Finding(
        Severity.P0,
        "This work contains a prototype, and a prototype never merges.",
        detail=f"{evidence}\nBuild it again, with tests, on a new branch: git switch -c NAME {work.config.branch}",
    )


def _evidence(work: Work) -> str:
    repo, span = work.repo, (*work.commits, f"^{work.base}")
    if commit := _marking_commit(repo, *span):
        return f"Commit {commit[:10]} adds {MARKER}."
    # Rebasing past the marker and cherry-picking both keep a commit's author, time and subject.
    refs = repo.git("for-each-ref", "--format=%(refname)", f"refs/heads/{BRANCHES}/", f"refs/harness/{KEPT}/")
    for ref in refs.splitlines():
        if start := _marking_commit(repo, ref, f"^{work.base}"):
            throwaway = set(_authored(repo, "--first-parent", ref, f"^{start}").values())
            # Every snapshot of uncommitted files has the same three. Picking one gives it a person as its committer.
            snapshots = _authored(repo, f"--committer=<{SCRATCH_EMAIL}>", *span)
            for commit, authored in _authored(repo, *span).items():
                if authored in throwaway and commit not in snapshots:
                    return f"Commit {commit} was picked from {ref}."
    return ""


def _marking_commit(repo: Repo, *span: str) -> str:
    """Found in history, since deleting the marker afterwards leaves the rest a prototype."""
    options = ("--full-history", "--no-renames", "--diff-filter=A", "--no-patch", "--format=%H")
    commits = repo.git("log", "--no-show-signature", "--no-follow", *options, *span, "--", f":(top){MARKER}")
    return commits.partition("\n")[0]


def _authored(repo: Repo, *span: str) -> dict[str, str]:
    lines = repo.git("rev-list", "--no-merges", "--no-commit-header", "--format=%h %ae %at %s", *span, "--")
    return {commit: authored for commit, _, authored in (line.partition(" ") for line in lines.splitlines())}
