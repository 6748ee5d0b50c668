"""Path patterns, written as in .gitignore."""

from collections.abc import Iterable


def matching(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(
        pattern.removeprefix(".") if pattern[:2] == "./" else pattern for pattern in patterns
    )
    return [path for path in paths if spec.match_file(path)]
