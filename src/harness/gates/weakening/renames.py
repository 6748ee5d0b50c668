"""Let the base's settings follow the files and folders that the work moved or deleted."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from posixpath import basename


@dataclass(frozen=True)
class Renames:
    moved: Mapping[str, str]  # files and folders, from the old path to the new
    gone: Collection[str]  # files and folders that the work no longer has

    @classmethod
    def of(cls, files: Mapping[str, str], before: Collection[str], after: Collection[str]) -> Renames:
        """`files` are those that git takes for renamed, and the others are all the files of either side."""
        gone = _with_folders(before) - _with_folders(after)
        moved = dict(files)
        for old, new in files.items():
            source, target = PurePosixPath(old), PurePosixPath(new)
            while source.name == target.name and str(source.parent) in gone and target.parent.name:
                source, target = source.parent, target.parent
                moved.setdefault(str(source), str(target))
        return cls(moved, gone)

    def new_place(self, path: str) -> str:
        """Where a file belongs if its whole folder has moved."""
        for folder in map(str, PurePosixPath(path).parents):
            if folder in self.moved:
                return self.moved[folder] + path.removeprefix(folder)
        return path

    def followed(self, old: str, new: str, folder: str) -> str:
        """`old`, the text of a file in `folder`, with the paths that `new` has come to use."""
        prefix = f"{folder}/" if folder else ""
        names = {each.removeprefix(prefix): to.removeprefix(prefix) for each, to in self.moved.items()}
        names |= {_module(each): _module(to) for each, to in names.items() if "/" in each and each.endswith(".py")}
        # A pattern may give only a file's name.
        names |= {basename(each): basename(to) for each, to in self.moved.items() if basename(each) not in new}
        if names := {each: to for each, to in names.items() if each in old and to in new}:
            choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
            old = re.sub(rf"(?<![\w.-])(?:{choices})(?![\w-])", lambda found: names[found[0]], old)

        def unless_gone(word: re.Match[str]) -> str:
            return "" if prefix + word[1].removeprefix("./").rstrip("/") in self.gone else word[0]

        lines, now = old.split("\n"), set(new.split("\n"))
        shortened = (re.sub(r" ([\w./-]+)", unless_gone, line) for line in lines)
        return "\n".join(short if short in now else line for line, short in zip(lines, shortened, strict=True))


def _module(path: str) -> str:
    return path.removeprefix("src/").removesuffix(".py").replace("/", ".")


def _with_folders(paths: Collection[str]) -> set[str]:
    return {*paths, *(path[: slash.start()] for path in paths for slash in re.finditer("/", path))}
