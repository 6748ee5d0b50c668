"""Path patterns, written as in .gitignore."""

import re
from collections.abc import Callable, Iterable

_WHOLE_FOLDER = r"(\.?\w[\w.-]*/)+\*\*"  # the usual pattern, such as src/api/**, which needs no library
_MISTAKES = {
    r"^\s*$|^#|^\./?$|^/$": "That names no file. For every file, write **.",
    r"\\(?![][*?!#\\ ])(?![(){}])|\w\\\*": "Write / between folders, not a backslash, and no regular expression.",
    r"[,;] |[*/][,;|]|\.\w+[,;|]|[*/] \S|^\s|\n": "Give each pattern as an item of its own, as in: [src/**, tests/**]",
    r"(^|/)\.\.(/|$)|//|^~/|./\./": "Give the path from the top of the repository.",
    r"[?*+@!]\(.*\)|\(.*\|.*\)|\.\{\w+\}$|^\^|\w\$$": "Write it as in .gitignore. For alternatives, write {a,b}.",
}


def matching(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    lines = [line for pattern in patterns for line in _readings(pattern)]
    # Comparing the start of a name is far quicker than matching it, and rules out most of a large tree.
    starts = ("./", "/", *(_folder(line) for line in lines if not line.startswith("!")))
    near = [path for path in paths if path.startswith(starts)]
    return list(filter(_matcher(lines), near)) if near else []


def are_patterns(*patterns: str) -> bool:
    return all(_is_valid(line) for pattern in patterns for line in _readings(pattern))


def why_useless(pattern: str) -> str:
    """Why the pattern can match nothing that its author meant, with the fix. Empty for a sound one."""
    body = pattern.removeprefix("!")
    for sign, reason in _MISTAKES.items():
        if re.search(sign, body):
            return reason
    return "" if are_patterns(pattern) else "Write it as in .gitignore."


def _readings(pattern: str) -> list[str]:
    pattern = re.sub(r"^(!?)\./", r"\1/", pattern)
    # Web frameworks name folders and files such as [id], which a pattern would take for one of `i` and `d`.
    literal = re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", pattern)
    if literal == pattern:
        return [pattern]
    return [pattern, literal] if "[[." not in pattern and _is_valid(pattern) else [literal]


def _is_valid(line: str) -> bool:
    try:
        _matcher([line])
    except (ValueError, re.error):
        return False
    return True


def _matcher(lines: list[str]) -> Callable[[str], bool]:
    if all(re.fullmatch(_WHOLE_FOLDER, line) for line in lines):
        folders = tuple(line.removesuffix("**") for line in lines)
        return lambda path: re.sub(r"^\.?/", "", path).startswith(folders)
    from pathspec import GitIgnoreSpec  # noqa: PLC0415 - slow to load

    return GitIgnoreSpec.from_lines(lines).match_file


def _folder(pattern: str) -> str:
    """The folder that holds all of a pattern's matches. One with no inner slash matches at any depth."""
    literal = re.split(r"[*?[\\\s]", pattern.rstrip().strip("/"))[0]
    return literal[: literal.rfind("/") + 1]
