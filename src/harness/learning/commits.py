"""Make a tree with some files changed, without touching a checkout."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from harness.system.git import Repo


def tree_with(repo: Repo, commit: str, files: Mapping[str, str | None], entries: Sequence[str] = ()) -> str:
    """The commit's tree with these files written, or deleted for None. `entries` are `git ls-tree` lines to add."""
    lines = list(entries)
    for path, text in files.items():
        if text is None:
            lines.append(f"0 {'0' * len(repo.git('rev-parse', commit))}\t{path}")
        else:
            mode = repo.git("ls-tree", "--full-tree", commit, "--", f":(literal){path}")[:6] or "100644"
            lines.append(f"{mode} {repo.git('hash-object', '-w', '--stdin', stdin=text)}\t{path}")
    return repo.tree_with(commit, lines)
