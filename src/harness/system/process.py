"""Run other programs so that none outlives its time-out, its cancellation or harness itself."""

from __future__ import annotations

import atexit
import itertools
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from harness.system.bounded_output import capture, trimming
from harness.system.places import python_command

Child = subprocess.Popen[bytes]
MAX_OUTPUT = 4_000_000  # of what a program prints for people to read
MAX_ANSWER = 64_000_000  # of its standard output, where that is kept apart to be parsed
# Every descendant inherits this variable, so it finds even those that left the process group.
_MARK = f"HARNESS_CHILD_{os.urandom(6).hex()}"
_numbers = itertools.count(1)
_running: dict[str, tuple[Child, Mapping[str, str]]] = {}  # each with its environment
_telling = threading.Lock()
_cancelled = threading.Event()


class Cancelled(BaseException):
    """harness is stopping. Whatever was running has no result, and counts for nothing."""


class Result(NamedTuple):
    status: int
    output: str
    errors: str  # empty unless standard error was kept apart
    seconds: float
    timed_out: bool

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out

    @property
    def ending(self) -> str:
        return "timed out" if self.timed_out else f"exited {self.status}"


def run(
    command: str | Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stdin: str = "",
    split: bool = False,
) -> Result:
    """Run a shell line or an argument list to its end. `split` keeps standard error apart."""
    began = time.monotonic()
    with (
        tempfile.TemporaryFile() as source,
        capture(MAX_ANSWER if split else MAX_OUTPUT) as out,
        capture(MAX_OUTPUT) as err,
    ):
        source.write(stdin.encode(errors="replace"))
        source.seek(0)
        with (
            _child(command, cwd, env, source, out.descriptor, (err if split else out).descriptor) as (number, child),
            _time_limit(number, child, timeout) as expired,
        ):
            status = child.wait()
    stop_if_cancelled()
    return Result(status, out.text(), err.text(), time.monotonic() - began, expired.is_set())


def run_to_end(argv: Sequence[str], *, env: Mapping[str, str], timeout: float, terminal: bool = False) -> Result:
    """Run a program even while harness is stopping. With `terminal` it has harness's streams and inherited locks."""
    streams: dict[str, Any] = {"close_fds": False} if terminal else {"input": "", "capture_output": True}
    began = time.monotonic()
    try:
        done = subprocess.run(argv, env=env, timeout=timeout, errors="replace", **streams)
    except subprocess.TimeoutExpired:
        return Result(-signal.SIGKILL, "", "", timeout, True)
    return Result(done.returncode, done.stdout or "", done.stderr or "", time.monotonic() - began, False)


def detach(argv: Sequence[str], *, cwd: Path, log: Path) -> Child:
    """Start a program that is meant to outlive this process."""
    with log.open("wb") as out:
        return subprocess.Popen(argv, cwd=cwd, stdin=subprocess.DEVNULL, stdout=out, stderr=out, start_new_session=True)


@dataclass
class Piped:
    """A running program that reads and writes lines."""

    process: Child
    expired: threading.Event
    error_file: IO[bytes]

    def send(self, line: str) -> None:
        assert self.process.stdin is not None
        with suppress(BrokenPipeError):  # it has ended, which its output will show
            self.process.stdin.write(f"{line}\n".encode())
            self.process.stdin.flush()

    def close_input(self) -> None:
        assert self.process.stdin is not None
        with suppress(BrokenPipeError):
            self.process.stdin.close()

    def lines(self) -> Iterator[bytes]:
        assert self.process.stdout is not None
        with self.process.stdout as output:
            yield from output

    def wait(self, seconds: float) -> int | None:
        """Its exit status, if it ends by then."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        return self.process.returncode

    def errors(self) -> str:
        self.error_file.seek(max(0, self.error_file.seek(0, os.SEEK_END) - MAX_OUTPUT))
        return self.error_file.read().decode(errors="replace")


@contextmanager
def piped(command: Sequence[str], *, cwd: Path, env: Mapping[str, str], timeout: float) -> Iterator[Piped]:
    """Talk to a program for the length of the block."""
    with (
        tempfile.TemporaryFile() as err,
        _child(command, cwd, env, subprocess.PIPE, subprocess.PIPE, err) as (number, child),
        _time_limit(number, child, timeout) as expired,
    ):
        yield Piped(child, expired, err)
        if child.poll() is None:
            _end(number, child)
    stop_if_cancelled()


@contextmanager
def _time_limit(number: str, child: Child, seconds: float) -> Iterator[threading.Event]:
    """Ends the child when its time is up, and sets the event."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        _end(number, child)

    timer = threading.Timer(seconds, expire)
    timer.daemon = True
    timer.start()
    try:
        yield expired
    finally:
        timer.cancel()
    timer.join()


@contextmanager
def background(command: str | Sequence[str], *, cwd: Path, env: Mapping[str, str], log: Path) -> Iterator[Child]:
    """Keep a program such as a server running for the length of the block."""
    with (
        log.open("ab") as out,
        trimming(log, MAX_OUTPUT),
        _child(command, cwd, env, subprocess.DEVNULL, out, out) as (number, child),
    ):
        try:
            yield child
        finally:
            _end(number, child)


def stop_if_cancelled() -> None:
    """For a loop that waits without running a program."""
    if _cancelled.is_set():
        raise Cancelled


def pause(seconds: float) -> None:
    """Sleep, unless harness is stopping."""
    _cancelled.wait(seconds)
    stop_if_cancelled()


def cancel_all() -> None:
    """End every running program, and make the threads that wait for them raise Cancelled."""
    _cancelled.set()
    for number, (child, _) in list(_running.items()):
        _end(number, child)


def sessions_given(variable: str, value: str) -> list[int]:
    """The sessions of the running programs that were started with this in their environment."""
    return [child.pid for child, env in list(_running.values()) if env.get(variable) == value]


@contextmanager
def _child(
    command: str | Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    stdin: IO[bytes] | int,
    stdout: IO[bytes] | int,
    stderr: IO[bytes] | int,
) -> Iterator[tuple[str, Child]]:
    with _telling:
        _watchdog()
    number = str(next(_numbers))
    argv = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    marked = {**env, _MARK: number, "PWD": str(cwd)}
    child = subprocess.Popen(
        argv, cwd=cwd, env=marked, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
    )
    _running[number] = child, env
    try:
        _tell_watchdog()
        stop_if_cancelled()
        yield number, child
    except BaseException:
        _end(number, child)
        raise
    finally:
        del _running[number]
        _kill_group(child)
        _tell_watchdog()
        child.wait()


def _end(number: str, child: Child) -> None:
    from harness.system.reaper import end_marked  # noqa: PLC0415 - psutil is slow to load

    end_marked(_MARK, number, [child.pid])
    _kill_group(child)


def _kill_group(child: Child) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)


def _tell_watchdog() -> None:
    with _telling, suppress(BrokenPipeError, ValueError):  # it was killed, or has had its goodbye
        pipe = _watchdog().stdin
        assert pipe is not None
        sessions = " ".join(str(child.pid) for child, _ in list(_running.values()))
        os.write(pipe.fileno(), f"{sessions}\n".encode())


@cache
def _watchdog() -> Child:
    """A shell that is told which sessions are running, and starts the reaper if its pipe closes without a goodbye."""
    script = 'while read -r line; do sessions=$line; done; [ "$sessions" = goodbye ] || exec "$@" $sessions'
    shell = subprocess.Popen(
        ["/bin/sh", "-c", f"sessions=; {script}", "sh", *python_command("harness.system.reaper"), _MARK],
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(lambda: shell.communicate(b"" if _running else b"goodbye\n"))
    return shell
