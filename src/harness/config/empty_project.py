"""Whether there is a project yet."""

from __future__ import annotations

from collections.abc import Iterable

from harness.system.globs import matching

# What a folder may hold before its first line of code: notes, sketches, and the settings of tools and editors.
_NO_CODE = (
    *("/.harness", "/.claude", "/.vscode", "/.idea", ".DS_Store", ".gitignore", ".gitattributes", ".editorconfig"),
    *("/*.md", "/LICENSE*", "/README*", "/*.png", "/*.jpg", "/*.pdf"),
)


def is_empty(files: Iterable[str]) -> bool:
    names = list(files)
    return len(matching(_NO_CODE, names)) == len(names)
