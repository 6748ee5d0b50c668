"""Commits that never land, made of one commit's files and another's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from harness.system.git import Repo

_PLAIN_FILE = "100644"
_REMOVED = "000000"


def with_files(repo: Repo, commit: str, source: str, paths: Iterable[str], texts: Mapping[str, str]) -> str:
    """`commit`, with `paths` as they are in `source`, which may lack them, and then with these `texts`."""
    words = repo.names("diff-tree", "-r", "--no-renames", commit, source)
    differing = {path: line.split() for line, path in zip(words[::2], words[1::2], strict=True)}
    entries = {path: (differing[path][1], differing[path][3]) for path in paths if path in differing}
    for path, text in texts.items():
        listed = repo.git("--literal-pathspecs", "ls-tree", "--full-tree", commit, "--", path).split()
        mode = entries[path][0] if path in entries else listed[0] if listed else _PLAIN_FILE
        blob = repo.git("hash-object", "-w", "--stdin", stdin=text)
        entries[path] = (_PLAIN_FILE if mode == _REMOVED else mode, blob)
    # Removals sort first, in case a file takes a folder's place.
    lines = sorted(f"{mode} {blob}\t{path}" for path, (mode, blob) in entries.items())
    return repo.scratch_commit(repo.tree_with(commit, lines), commit)
