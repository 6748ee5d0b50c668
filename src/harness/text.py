"""Text from agents, repositories and programs, made safe and short enough to show."""

import re

_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B)|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
OWN_HEADINGS = ""  # the name of a part that brings them


def plain(text: str) -> str:
    """Without the characters that would steer a terminal."""
    return re.sub(_ESCAPES, "", text)


def one_line(text: str, width: int = 200) -> str:
    line = " ".join(plain(text).split())
    return line if len(line) <= width else line[: width - 3] + "..."


def tail(text: str, size: int = 4000) -> str:
    """The end of a program's output, where the errors are."""
    text = plain(text[-4 * size :]).strip()
    return text if len(text) <= size else "...\n" + text[-size:].split("\n", 1)[-1]


def clipped(text: str, size: int) -> str:
    """The start, which says what it is about, and the end, where the errors are."""
    return text if len(text) <= size else f"{text[: size // 2]}\n[...]\n{text[-size // 2 :]}"


def paged(lines: list[str], size: int, number: int, command: str) -> tuple[str, str]:
    """One page of whole lines, and how to read on if there is more. Claude Code drops the middle of a long output."""
    pages: list[list[str]] = [[]]
    used = 0
    for line in lines:
        if used and used + len(line) > size:
            pages.append([])
            used = 0
        pages[-1].append(line)
        used += len(line) + 1
    if number > len(pages):
        return f"The last page is {len(pages)}.", ""
    more = f"[page {number} of {len(pages)}; read on with: {command} --page {number + 1}]"
    return "\n".join(pages[number - 1]), more if number < len(pages) else ""


def headed(title: str, parts: dict[str, str]) -> str:
    """A markdown page of the parts that are not empty."""
    bodies = (text if name == OWN_HEADINGS else f"## {name}\n{text}" for name, text in parts.items() if text)
    return "\n\n".join([f"# {title}", *bodies])


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def digest(*parts: str) -> str:
    """A short, stable name for some content."""
    import hashlib

    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:16]
