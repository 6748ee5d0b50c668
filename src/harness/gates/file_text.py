"""The text in a file of any size and kind, a piece at a time: UTF-8, UTF-16, UTF-32, binary, gzip or zip."""

from __future__ import annotations

import codecs
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain

CHUNK = 4_000_000
OVERLAP = 64_000  # longer than any secret, so that one which a boundary cuts is whole in the next piece
MAX_UNPACKED = 200_000_000  # of one archive
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# UTF-16 or UTF-32 without a byte order mark, or inside a binary file.
_WIDE_TEXT = re.compile(r"(?:[\t-~]\0{1,3}){8,}[\t-~]?")


class TooLarge(Exception):
    """An archive holds more than MAX_UNPACKED."""


@dataclass(frozen=True)
class Piece:
    text: str
    first_line: int  # 0 in a binary file, which has no lines

    @property
    def binary(self) -> bool:
        return not self.first_line

    def line_at(self, offset: int) -> int:
        return 0 if self.binary else self.first_line + self.text.count("\n", 0, offset)


def pieces(chunks: Iterator[bytes]) -> Iterator[Piece]:
    """Consecutive pieces overlap. An archive inside an archive is not opened."""
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    if first.startswith(b"\x1f\x8b\x08"):
        return _binary(_bounded(_from_gzip(chunks)))
    if first.startswith(b"PK\x03\x04"):
        return _binary(_bounded(_from_zip(chunks)))
    encoding = next((name for mark, name in _MARKS if first.startswith(mark)), "")
    if not encoding and b"\0" in first[:8000]:  # as git decides it
        return _binary(chunks)
    if encoding:
        return _text(codecs.iterdecode(chunks, encoding, "replace"))
    return _text(codecs.iterdecode(chunks, "utf-8", "surrogateescape"))


def _text(chunks: Iterator[str]) -> Iterator[Piece]:
    carried, line = "", 1
    for chunk in chunks:
        text = carried + chunk
        yield Piece(text, line)
        carried = text[-OVERLAP:]
        line += text.count("\n") - carried.count("\n")


def _binary(chunks: Iterator[bytes]) -> Iterator[Piece]:
    for piece in _text(codecs.iterdecode(chunks, "utf-8", "surrogateescape")):
        yield Piece(piece.text, 0)
        yield Piece("\n".join(_WIDE_TEXT.findall(piece.text)).replace("\0", ""), 0)


def _bounded(chunks: Iterator[bytes]) -> Iterator[bytes]:
    total = 0
    for chunk in chunks:
        total += len(chunk)
        if total > MAX_UNPACKED:
            raise TooLarge
        yield chunk


def _from_gzip(chunks: Iterator[bytes]) -> Iterator[bytes]:
    unpacker = zlib.decompressobj(wbits=31)
    for chunk in chunks:
        try:
            while chunk:
                if unpacker.eof:  # several files may follow one another
                    unpacker = zlib.decompressobj(wbits=31)
                yield unpacker.decompress(chunk, CHUNK)
                chunk = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
        except zlib.error:
            yield chunk
    with suppress(zlib.error):
        yield unpacker.flush()


def _from_zip(chunks: Iterator[bytes]) -> Iterator[bytes]:
    unreadable = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError)
    with tempfile.TemporaryFile() as file:
        for chunk in chunks:
            file.write(chunk)
            yield chunk
        with suppress(*unreadable), zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                with suppress(*unreadable), archive.open(member) as content:
                    yield from iter(partial(content.read, CHUNK), b"")
                yield b"\n"
