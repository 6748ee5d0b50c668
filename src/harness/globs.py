"""Path patterns, written as in .gitignore."""

import re
from collections.abc import Callable, Iterable


def matching(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    lines = [pattern.removeprefix(".") if pattern[:2] == "./" else pattern for pattern in patterns]
    # Comparing the start of a name is far quicker than matching it, and rules out most of a large tree.
    starts = ("./", "/", *(_folder(line) for line in lines if not line.startswith("!")))
    near = [path for path in paths if path.startswith(starts)]
    return list(filter(_matcher(lines), near)) if near else []


def are_patterns(*patterns: str) -> bool:
    try:
        _matcher(patterns)
    except ValueError:
        return False
    return True


def _matcher(lines: Iterable[str]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(lines).match_file


def _folder(pattern: str) -> str:
    """The folder that holds all of a pattern's matches. One with no inner slash matches at any depth."""
    literal = re.split(r"[*?[\\\s]", pattern.rstrip().strip("/"))[0]
    return literal[: literal.rfind("/") + 1]
