"""Path patterns, written as in .gitignore."""

import re
from collections.abc import Iterable


def matching(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    from pathspec import GitIgnoreSpec

    lines = [pattern.removeprefix(".") if pattern[:2] == "./" else pattern for pattern in patterns]
    spec = GitIgnoreSpec.from_lines(lines)
    # Comparing the start of a name is far quicker than matching it, and rules out most of a large tree.
    starts = ("./", "/", *(_folder(line) for line in lines if not line.startswith("!")))
    return [path for path in paths if path.startswith(starts) and spec.match_file(path)]


def _folder(pattern: str) -> str:
    """The folder that holds all of a pattern's matches. One with no inner slash matches at any depth."""
    literal = re.split(r"[*?[\\\s]", pattern.rstrip().strip("/"))[0]
    return literal[: literal.rfind("/") + 1]
