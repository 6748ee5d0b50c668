"""Text from agents, repositories and programs, made safe and short enough to show."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from harness.system.secrets.masking import mask

_ESCAPES = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_LONGEST_SECRET = 16_000
OWN_HEADINGS = ""  # the name of a part that brings them
Insertion = tuple[int, str]  # a byte offset, and the text to put there


def without_escapes(text: str) -> str:
    """Without the characters that would steer a terminal. Secrets are still there."""
    return re.sub(_ESCAPES, "", text)


def recorded(text: str) -> str:
    """As it may be stored: no escapes and no secrets. Escapes go first, since a colour may split a secret."""
    return mask(without_escapes(text))


def plain(text: str) -> str:
    """As it may be shown: as it is recorded, less the bytes of a file's name that are not UTF-8."""
    return recorded(text.encode(errors="ignore").decode())


def each_text(data: Any, change: Callable[[str], str]) -> Any:
    """JSON data with every text in it changed."""
    if isinstance(data, dict):
        return {name: each_text(value, change) for name, value in data.items()}
    if isinstance(data, list | tuple):
        return [each_text(value, change) for value in data]
    return change(data) if isinstance(data, str) else data


def one_line(text: str, width: int = 200) -> str:
    line = " ".join(plain(text).split())
    return line if len(line) <= width else line[: width - 3] + "..."


def tail(text: str, size: int = 4000) -> str:
    """The end of a program's output, where the errors are."""
    # Masked before it is cut, because half of a secret is no longer recognised.
    text = plain(text[-4 * size - _LONGEST_SECRET :]).strip()
    return text if len(text) <= size else "...\n" + text[-size:].split("\n", 1)[-1]


def failure(text: str, size: int) -> str:
    """Mostly the end, and the first lines too: some tools give the error and then print a whole page."""
    text = plain(text).strip()
    if len(text) <= size:
        return text
    start = text[: size // 4].rsplit("\n", 1)[0]
    return f"{start}\n{tail(text[len(start) :], size - len(start))}"


def cut(text: str, size: int) -> str:
    """The start, with a mark where there was more."""
    return text if len(text) <= size else f"{text[:size]} [cut]"


def clipped(text: str, size: int) -> str:
    """The start, which says what it is about, and the end, where the errors are."""
    return text if len(text) <= size else f"{text[: size // 2]}\n[...]\n{text[-size // 2 :]}"


def at_most(items: Sequence[str], most: int, hint: str = "") -> list[str]:
    """The first items, and one that says how many more there are."""
    if len(items) <= most:
        return list(items)
    return [*items[:most], f"and {len(items) - most} more{hint}"]


def spliced(source: bytes, insertions: Iterable[Insertion]) -> bytes:
    """Texts for the same place keep their order."""
    pieces, done = [], 0
    for offset, text in sorted(insertions, key=lambda insertion: insertion[0]):
        pieces += [source[done:offset], text.encode(errors="surrogateescape")]
        done = offset
    return b"".join([*pieces, source[done:]])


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


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def digest(*parts: str) -> str:
    """A short, stable name for some content."""
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:16]
