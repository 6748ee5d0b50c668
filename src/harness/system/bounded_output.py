"""Keep what a program prints within a bound, however much that is."""

from __future__ import annotations

import os
import selectors
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_BLOCK = 1 << 16
_PIPE_BYTES = 1 << 20  # the most that a pipe can be holding


class Output:
    """The start and the end of a stream, `limit` bytes in all. A line between them says how much is left out."""

    def __init__(self, descriptor: int, limit: int) -> None:
        self.descriptor = descriptor  # for the program to write to
        self._start, self._end = bytearray(), bytearray()
        self._start_room, self._end_room = limit // 4, limit - limit // 4
        self._total = 0

    def add(self, block: bytes) -> None:
        self._total += len(block)
        room = self._start_room - len(self._start)
        self._start += block[:room]
        self._end += block[room:]
        del self._end[: -self._end_room]

    def text(self) -> str:
        if self._total <= self._start_room + self._end_room:
            return (self._start + self._end).decode(errors="replace")
        # Whole lines where there are any, since half of a secret would not be masked.
        start = self._start[: self._start.rfind(b"\n") + 1]
        end = self._end[self._end.find(b"\n", 0, -1) + 1 :]
        left_out = self._total - len(start) - len(end)
        return f"{start.decode(errors='replace')}[{left_out} bytes are left out]\n{end.decode(errors='replace')}"


@contextmanager
def capture(limit: int) -> Iterator[Output]:
    """The output is complete once the block has ended. Nothing is written to disk."""
    source, sink = os.pipe()
    output, ended = Output(sink, limit), threading.Event()
    reader = threading.Thread(target=_read, args=(source, output, ended), daemon=True)
    reader.start()
    try:
        yield output
    finally:
        ended.set()
        os.close(sink)
        reader.join()


def _read(source: int, output: Output, ended: threading.Event) -> None:
    """Read until the pipe closes, or else until all that was written before the end has been read."""
    with open(source, "rb", buffering=0) as pipe, selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while True:
            has_ended = ended.is_set()
            if selector.select(0.05):
                if not (block := pipe.read(_PIPE_BYTES if has_ended else _BLOCK)):
                    return
                output.add(block)
            if has_ended:
                break
        if selector.select(0.05) and not pipe.read(1):
            return
        # A daemon that the program started, such as a database, has the pipe. It would die if nothing read it.
        discard = "exec 3<&0 >/dev/null 2>&1; cat <&3 &"
        subprocess.run(["/bin/sh", "-c", discard], stdin=pipe, cwd="/", start_new_session=True)


@contextmanager
def trimming(log: Path, limit: int) -> Iterator[None]:
    """Keep a log that a program appends to near `limit` bytes, by dropping its older half."""
    ended = threading.Event()

    def trim() -> None:
        with log.open("r+b", buffering=0) as file:
            while not ended.wait(0.05):
                if file.seek(0, os.SEEK_END) > limit:
                    file.seek(-limit // 2, os.SEEK_END)
                    kept = file.read(limit // 2).partition(b"\n")[2]
                    file.truncate(len(kept))
                    file.seek(0)
                    file.write(kept)

    trimmer = threading.Thread(target=trim, daemon=True)
    trimmer.start()
    try:
        yield
    finally:
        ended.set()
        trimmer.join()
