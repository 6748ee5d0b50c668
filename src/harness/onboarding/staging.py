"""A commit of the project as it will be once `init` has written its files. No branch leads to it."""

from __future__ import annotations

import os

from harness.config import optin
from harness.system.git import Repo
from harness.system.globs import matching


def project_tree(repo: Repo, left_out: list[str]) -> str:
    """What is committed. A project that mostly is not yet counts as it lies there, without the patterns `left_out`."""
    tree = repo.resolve("HEAD^{tree}") or repo.git("mktree")
    untracked = repo.names("ls-files", "--others", "--exclude-standard")
    new = sorted(set(untracked).difference(matching(left_out, untracked)))
    new = [name for name in new if not name.endswith("/")]  # a repository of its own
    if len(new) < len(repo.files(tree)):
        return tree
    with repo.index_of(tree) as env:
        names = "".join(f"{name}\0" for name in (*repo.files(tree), *new))
        repo.git("update-index", "--add", "--remove", "-z", "--stdin", stdin=names, env=env)
        return repo.git("write-tree", env=env)


def to_be_committed(repo: Repo, files: dict[str, bytes]) -> dict[str, bytes]:
    """Of what git ignores, the user is told to commit only the config."""
    ignored = repo.attempt("check-ignore", "--", *files).stdout.splitlines()
    return {name: content for name, content in files.items() if name == optin.CONFIG_PATH or name not in ignored}


def commit_with(repo: Repo, tree: str, files: dict[str, bytes]) -> str:
    entries = []
    for name, content in files.items():
        blob = repo.git("hash-object", "-w", "--stdin", f"--path={name}", stdin=os.fsdecode(content))
        entries.append(f"100644 blob {blob}\t{name}")
    return repo.scratch_commit(repo.tree_with(tree, entries), *filter(None, [repo.resolve("HEAD")]))
