"""Take heredocs out of a script before it is parsed.

The grammar fails on forms that agents type daily: a pipe or `;` after the marker, or two markers on a line.
Each marker becomes a plain `<` redirect and each body becomes blanks, so every other byte keeps its place.
"""

from __future__ import annotations

import re

_CODE = (
    rb"""(?s)\\.|\$'(?:[^'\\]|\\.)*'|'[^']*'|\(\([^\n"']{0,200}?\)\)|(?<![^\s;&|(])#[^\n]*|<<<|["()\n]"""
    rb"""|<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"`\\])+)"""
)
_QUOTED = rb'(?s)\\.|"|\$\('


class Heredoc:
    def __init__(self, marker: bytes, strips_tabs: bool) -> None:
        self.end = marker.translate(None, b"'\"\\")
        self.expands = self.end == marker
        self.strips_tabs = strips_tabs
        self.body = b""


def lift(source: bytes) -> tuple[bytes, dict[int, Heredoc]]:
    """The script without heredocs, and each heredoc by the place of its `<`."""
    found: dict[int, Heredoc] = {}
    if b"<<" not in source:
        return source, found
    code, quoted = re.compile(_CODE), re.compile(_QUOTED)
    masked = bytearray(source)
    inside: list[bytes] = [b""]
    waiting: list[Heredoc] = []
    at = 0
    while match := (quoted if inside[-1] == b'"' else code).search(source, at):
        token, at = match[0], match.end()
        if (token, inside[-1]) in ((b'"', b'"'), (b")", b"(")):
            inside.pop()
        elif token in (b'"', b"(", b"$("):
            inside.append(token[-1:])
        elif token == b"\n":
            for heredoc in waiting:
                start, at = at, _read_body(source, at, heredoc, nested=len(inside) > 1)
                masked[start:at] = b" " * (at - start)
            waiting.clear()
        elif match.lastindex:
            found[match.start()] = heredoc = Heredoc(match[2], bool(match[1]))
            waiting.append(heredoc)
            masked[match.start() : at] = b"<".ljust(len(token), b"_")
    return bytes(masked), found


def _read_body(source: bytes, start: int, heredoc: Heredoc, nested: bool) -> int:
    """Fill in the body that begins at `start`, and return where the script goes on."""
    at = start
    while at < len(source):
        stop = source.find(b"\n", at) + 1 or len(source)
        line = source[at:stop].lstrip(b"\t" if heredoc.strips_tabs else b"")
        closes = nested and line.startswith(heredoc.end + b")")
        if closes or line.removesuffix(b"\n") == heredoc.end:
            heredoc.body = source[start:at]
            return stop - len(line) + len(heredoc.end) if closes else stop
        at = stop
    heredoc.body = source[start:]
    return at
