"""Everything that a piece of work would add to the repository: each version of each file, and each message."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO

from harness.gates import file_text
from harness.gates.file_text import Piece
from harness.gates.work import Work
from harness.system.git import GitError, Repo

_LFS_POINTER = rb"version https://git-lfs\S+\n(?:ext-.*\n)*oid sha256:(\w\w)(\w\w)(\w{60})\n"


@dataclass(frozen=True)
class Addition:
    id: str
    path: str  # empty for a commit's message


def additions(work: Work) -> Iterator[tuple[Addition, Iterator[Piece]]]:
    """Each object that the work adds, with its text. To bound memory, a text lasts only until the next is taken."""
    listed = work.repo.git("rev-list", "--objects", *work.commits, work.head, "--not", work.base)
    form = "--batch-check=%(objectname) %(objecttype) %(rest)"
    lines = filter(None, work.repo.git("cat-file", form, stdin=listed and listed + "\n").split("\n"))
    wanted = [Addition(name, path) for name, kind, path in (line.split(" ", 2) for line in lines) if kind != "tree"]
    return zip(wanted, _read(work.repo, [each.id for each in wanted]), strict=True)


def text_of(repo: Repo, commit: str, path: str) -> Iterator[Piece]:
    """Nothing if the commit has no such file, and only the start of an archive that is too large."""
    if name := repo.resolve(f"{commit}:{path}"):
        with suppress(file_text.TooLarge):
            for pieces in _read(repo, [name]):
                yield from pieces


def added_by(work: Work, addition: Addition) -> str:
    """The short name of the first commit that holds this."""
    if not addition.path:
        return addition.id[:10]
    wanted = ("--format=%H", "--no-patch", "--no-show-signature", "--diff-merges=first-parent", "--reverse")
    found = work.repo.git("log", *wanted, f"--find-object={addition.id}", *work.commits, "--not", work.base)
    return (found or work.commits[0])[:10]


def _read(repo: Repo, names: list[str]) -> Iterator[Iterator[Piece]]:
    with repo.stream("cat-file", "--batch", stdin="".join(f"{name}\n" for name in names)) as output:
        for name in names:
            header = output.readline().split()
            if len(header) != 3:
                raise GitError(f"git cannot read the object {name}. Check the repository: git fsck")
            chunks = _chunks(output, int(header[2]))
            yield file_text.pieces(_through_lfs(repo, chunks))
            for _ in chunks:
                pass  # whatever the caller left unread


def _chunks(stream: IO[bytes], size: int) -> Iterator[bytes]:
    while size:
        if not (chunk := stream.read(min(size, file_text.CHUNK))):
            raise GitError("git ended in the middle of a file. Check the repository: git fsck")
        size -= len(chunk)
        yield chunk
    stream.read(1)  # the line break that follows each object


def _through_lfs(repo: Repo, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A commit holds only a pointer to a file in Git LFS, and a push sends the file too."""
    for chunk in chunks:
        pointer = re.match(_LFS_POINTER, chunk)
        parts = [part.decode() for part in pointer.groups()] if pointer else []
        if parts and (stored := repo.common.joinpath("lfs/objects", *parts[:2], "".join(parts))).is_file():
            with stored.open("rb") as file:
                yield from iter(partial(file.read, file_text.CHUNK), b"")
        else:
            yield chunk
