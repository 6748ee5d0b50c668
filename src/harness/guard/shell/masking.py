"""Hide from the grammar the few forms that it misreads, leaving every other byte in its place.

It fails on a pipe or `;` after a heredoc's marker and on two markers in a line. It runs two backquoted commands
together, joins a line that begins with a backslash to the one before, takes `time` for the command, and reads
what follows `echo ==` as a pattern.
"""

from __future__ import annotations

_MARKS = bytes(byte in b"\\'\"`()\n#<$=[]t" for byte in range(256))
_BREAKS = b" \t\n;&|()"  # an empty slice is in here too, which is right for both ends of the script
_TIMED = (b"(", b"{", b"for ", b"while ", b"until ", b"if ")


class Heredoc:
    def __init__(self, marker: bytes, strips_tabs: bool) -> None:
        self.end = marker.translate(None, b"'\"\\")
        self.expands = self.end == marker
        self.strips_tabs = strips_tabs
        self.body = b""


class Masked:
    """A heredoc becomes a plain `<` redirect and blanks, and a backquoted command an empty `$(...)`."""

    def __init__(self, source: bytes) -> None:
        self.text = bytearray(source)
        self.heredocs: dict[int, Heredoc] = {}  # by where the marker begins
        self.backquoted: dict[int, bytes] = {}  # by where it ends
        self._source = source
        self._inside = [b""]  # the quotes and brackets that are open
        self._waiting: list[Heredoc] = []
        self._in_test = False

    def scan(self, most: int) -> bool:
        """Mask the whole source. Gives up, with False, if more than `most` bytes lie outside heredocs."""
        marks, at, skipped = self._source.translate(_MARKS), 0, 0
        while (at := marks.find(1, at)) >= 0 and at - skipped <= most:
            if self._source[at] == ord("\n") and self._waiting and self._inside[-1] != b'"':
                start, at = at, self._bodies(at + 1)
                skipped += at - start
            else:
                at = self._anywhere(at) or (at + 1 if self._inside[-1] == b'"' else self._unquoted(at))
        return len(self._source) - skipped <= most

    def _anywhere(self, at: int) -> int:
        """What counts inside double quotes too. Like the methods below, returns where to go on."""
        pair, quoted = self._source[at : at + 2], self._inside[-1] == b'"'
        if pair[:1] == b"\\":
            if not (quoted or self._source[at - 1 : at].strip()) and (pair[1:].isalpha() or pair == b"\\\n"):
                self.text[at : at + 2] = b" " + pair[1:].replace(b"\n", b" ")  # it changes nothing there
            return at + 2
        if pair[:1] == b"`":
            end = self._closing(at + 1, b"`")
            if end - at > 3 and end <= len(self._source):
                self.backquoted[end] = self._source[at + 1 : end - 1]
                self.text[at:end] = b"$(:".ljust(end - at - 1) + b")"
            return end
        if pair[:1] == b'"':
            self._inside[-1:] = [] if quoted else [self._inside[-1], b'"']
            return at + 1
        if pair == b"$(":
            return self._bracket(at + 1)
        return at + 2 if pair == b"$$" else 0

    def _unquoted(self, at: int) -> int:
        source = self._source
        mark, begins = source[at : at + 1], source[at - 1 : at] in _BREAKS
        if mark == b"'":
            return source.find(b"'", at + 1) + 1 or len(source)
        if source.startswith(b"$'", at):
            return self._closing(at + 2, b"'")
        if mark == b"(":
            return self._bracket(at)
        if mark == b"#" and begins and source[at - 1 : at] != b")":
            return (source.find(b"\n", at) + 1 or len(source) + 1) - 1
        if source.startswith(b"<<", at):
            return at + 3 if source.startswith(b"<<<", at) else self._marker(at)
        if mark == b")" and self._inside[-1] == b"(":
            self._inside.pop()
        elif mark == b"$" and source[at + 1 : at + 2] in _BREAKS and not self._in_test:
            self.text[at] = ord("_")
        elif begins and mark in b"=[]t":
            self._word(at)
        return at + 1

    def _word(self, at: int) -> None:
        ahead = self._source[at : at + 16]
        word = ahead[: next((index for index, byte in enumerate(ahead) if byte in _BREAKS), len(ahead))]
        if word in (b"[", b"[[", b"]", b"]]"):
            self._in_test = b"[" in word
        elif word in (b"==", b"=~") and not self._in_test:
            self.text[at : at + 2] = b"__"
        elif word == b"time" and ahead[4:].lstrip(b" ").startswith(_TIMED):
            self.text[at : at + 4] = b"    "

    def _bracket(self, at: int) -> int:
        """Arithmetic is passed over, since its `<<` is no heredoc."""
        inner, closed, _ = self._source[at : at + 200].partition(b"))")
        if inner.startswith(b"((") and closed and not any(mark in inner for mark in b"\n\"'`"):
            return at + len(inner) + 2
        self._inside.append(b"(")
        return at + 1

    def _closing(self, at: int, mark: bytes) -> int:
        """The place after the next `mark` that is not escaped; past the end if there is none."""
        while (end := self._source.find(mark, at)) >= 0:
            before = self._source[at:end]
            if (len(before) - len(before.rstrip(b"\\"))) % 2 == 0:
                return end + 1
            at = end + 1
        return len(self._source) + 1

    def _marker(self, start: int) -> int:
        source, strips_tabs = self._source, self._source.startswith(b"<<-", start)
        first = start + 2 + strips_tabs
        while source[first : first + 1] in (b" ", b"\t"):
            first += 1
        at = first
        while (byte := source[at : at + 1]) not in _BREAKS + b"<>`":
            if byte in b"'\"":
                at = source.find(byte, at + 1) + 1 or len(source)
            else:
                at += 2 if byte == b"\\" else 1
        if at > first:
            at = min(at, len(source))
            self.heredocs[start] = Heredoc(source[first:at], strips_tabs)
            self._waiting.append(self.heredocs[start])
            self.text[start:at] = b"<".ljust(at - start, b"_")
        return at

    def _bodies(self, at: int) -> int:
        start = at
        for heredoc in self._waiting:
            at = self._body(at, heredoc)
        self._waiting.clear()
        self.text[start:at] = b" " * (at - start)
        return at

    def _body(self, start: int, heredoc: Heredoc) -> int:
        source, at = self._source, start
        while at < len(source):
            stop = source.find(b"\n", at) + 1 or len(source)
            line = source[at:stop].lstrip(b"\t" if heredoc.strips_tabs else b"")
            closes = len(self._inside) > 1 and line.startswith(heredoc.end + b")")
            if closes or line.removesuffix(b"\n") == heredoc.end:
                heredoc.body = source[start:at]
                return stop - len(line) + len(heredoc.end) if closes else stop
            at = stop
        heredoc.body = source[start:]
        return at
