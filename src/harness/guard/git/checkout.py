"""A working tree, found and read from git's own files where that saves starting git."""

from __future__ import annotations

import os


def first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except (OSError, ValueError):
        return ""


class Checkout:
    def __init__(self, root: str, private: str) -> None:
        self.root = root
        self.private = private  # this working tree's own git directory
        self.common = os.path.normpath(os.path.join(private, first_line(f"{private}/commondir")))

    @classmethod
    def around(cls, path: str | None) -> Checkout | None:
        root = os.path.realpath(path) if path else ""
        while root:
            dot_git = os.path.join(root, ".git")
            if os.path.isdir(dot_git):
                return cls(root, dot_git)
            if link := first_line(dot_git).removeprefix("gitdir: "):
                return cls(root, os.path.realpath(os.path.join(root, link)))
            root = root.rpartition("/")[0]
        return None
