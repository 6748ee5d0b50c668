"""Hide from the grammar the few forms that it misreads, leaving every other byte in its place.

It fails on a pipe or `;` after a heredoc's marker and on two markers in a line. It runs two backquoted commands
together, joins a line that begins with a backslash to the one before, and takes `time` for the command.
"""

from __future__ import annotations

import re

_BACKQUOTED = rb"`(?:[^`\\]|\\.)*`"
_QUOTED = rb'(?s)\\.|"|\$\(|' + _BACKQUOTED
_CODE = (
    rb"""(?s)\\.|\$'(?:[^'\\]|\\.)*'|'[^']*'|\(\([^\n"'`]{0,200}?\)\)|<<<|["()\n]|"""
    rb"""(?<![^\s;&|(])(?:#[^\n]*|time(?= +(?:[({]|(?:for|while|until|if) )))|"""
    rb"""<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"`\\])+)|""" + _BACKQUOTED
)


class Heredoc:
    def __init__(self, marker: bytes, strips_tabs: bool) -> None:
        self.end = marker.translate(None, b"'\"\\")
        self.expands = self.end == marker
        self.strips_tabs = strips_tabs
        self.body = b""


class Masked:
    """A heredoc becomes a plain `<` redirect and blanks, and a backquoted command an empty `$(...)`."""

    def __init__(self, source: bytes) -> None:
        self.heredocs: dict[int, Heredoc] = {}  # by where the marker begins
        self.backquoted: dict[int, bytes] = {}  # by where it ends
        self._source, self.text = source, bytearray(source)
        if any(mark in source for mark in (b"<<", b"`", b"\\", b"time ")):
            self._scan()

    def _scan(self) -> None:
        inside: list[bytes] = [b""]
        waiting: list[Heredoc] = []
        at = 0
        while match := re.compile(_QUOTED if inside[-1] == b'"' else _CODE).search(self._source, at):
            token, start, at = match[0], match.start(), match.end()
            if (token, inside[-1]) in ((b'"', b'"'), (b")", b"(")):
                inside.pop()
            elif token in (b'"', b"(", b"$("):
                inside.append(token[-1:])
            elif token == b"\n":
                for heredoc in waiting:
                    start, at = at, self._read_body(at, heredoc, nested=len(inside) > 1)
                    self.text[start:at] = b" " * (at - start)
                waiting.clear()
            elif match.lastindex:
                self.heredocs[start] = Heredoc(match[2], bool(match[1]))
                waiting.append(self.heredocs[start])
                self.text[start:at] = b"<".ljust(len(token), b"_")
            elif token[:1] == b"`" and len(token) > 3:
                self.backquoted[at] = token[1:-1]
                self.text[start:at] = b"$(:".ljust(len(token) - 1) + b")"
            elif token == b"time":
                self.text[start:at] = b"    "
            elif token[:1] == b"\\" and inside[-1] != b'"':
                self._escape(start, token)

    def _escape(self, start: int, token: bytes) -> None:
        """An escape that stands between words, and changes nothing, is as good as a blank."""
        if not self._source[start - 1 : start].strip():
            if token == b"\\\n":
                self.text[start : start + 2] = b"  "
            elif token[1:].isalpha():
                self.text[start : start + 1] = b" "

    def _read_body(self, start: int, heredoc: Heredoc, nested: bool) -> int:
        """Fill in the body that begins at `start`, and return where the script goes on."""
        source, at = self._source, start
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
