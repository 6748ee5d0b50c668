"""Ask git for a diff that the user's own settings cannot reshape."""

from __future__ import annotations

import re
from itertools import groupby
from typing import NamedTuple

from harness.system.git import Repo

PLAIN_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color")


class Hunk(NamedTuple):
    old_start: int
    old_size: int
    start: int
    size: int


def hunks_of(repo: Repo, old: str, new: str, file: str) -> list[Hunk]:
    """The runs of changed lines in one file, with no unchanged line among them."""
    diff = repo.attempt(*PLAIN_DIFF, "-U0", "--inter-hunk-context=0", old, new, "--", f":(top,literal){file}").stdout
    found = re.findall(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", diff, re.M)
    return [Hunk(*(int(number or 1) for number in numbers)) for numbers in found]


class FileDiff(NamedTuple):
    path: str
    status: str  # git's letter: A, D, M, R or T
    mode: str  # afterwards
    text: str

    @property
    def added(self) -> list[str]:
        return self._lines("+")

    @property
    def removed(self) -> list[str]:
        return self._lines("-")

    @property
    def is_plain_file(self) -> bool:
        """Not a program, a link or a submodule."""
        return self.status == "D" or self.mode == "100644"

    def _lines(self, sign: str) -> list[str]:
        hunks = self.text.partition("\n@@ ")[2]
        return [line[1:] for line in hunks.split("\n")[1:] if line.startswith(sign)]


def file_diffs(repo: Repo, old: str, new: str, *, context: int = 3, renames: bool = True) -> list[FileDiff]:
    """The diff of two commits or trees, file by file. No path goes on git's command line, which has a limit."""
    options = ("-r", "-M" if renames else "--no-renames", old, new)
    patch = repo.git("diff-tree", "-p", "--full-index", f"-U{context}", *options)
    sections = re.split(r"\n(?=diff --git )", patch) if patch else []
    # A file that became a link has two sections under the same first line.
    texts = ["\n".join(same) for _, same in groupby(sections, key=lambda text: text.partition("\n")[0])]
    words, found = iter(repo.names("diff-tree", "--raw", *options)), []
    for text in texts:
        _, mode, _, _, status = next(words).split()
        old_path = next(words)
        path = next(words) if status.startswith("R") else old_path
        found.append(FileDiff(path, status[0], mode, text))
    return found


class Replay(NamedTuple):
    tree: str  # holds conflict markers where the two collide
    conflicts: list[str]


def replayed(repo: Repo, old_base: str, old_head: str, base: str) -> Replay:
    """Earlier work as it would stand on a newer base. A diff from it leaves out what others have merged since."""
    # The scratch commit makes `old_base` the fork, even if the branch was rewritten.
    onto = repo.scratch_commit(f"{base}^{{tree}}", old_base)
    return Replay(*repo.merge_tree(old_head, onto))
